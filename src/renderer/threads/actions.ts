import type { ProjectId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { setDraft } from '../composer/drafts.ts'
import { focusComposer } from '../composer/focus.ts'
import { addThreads, appState } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { showThread } from '../shell/view.ts'
import { attempt } from '../ui/problems.ts'
import { isPlaced } from '../worktrees/place.ts'

export function enterThread(thread: Thread): void {
  addThreads([thread])
  showThread(thread)
  focusComposer()
}

export async function newThread(projectId: ProjectId): Promise<void> {
  const unused = appState().threads.find(
    (thread) => thread.projectId === projectId && !isPlaced(thread) && !thread.archived && !thread.parent,
  )
  enterThread(unused ?? (await call('thread/create', { projectId })))
}

export async function openSample(): Promise<void> {
  const { thread, task } = await call('project/openSample', {})
  setDraft(thread.id, task)
  enterThread(thread)
}

export function togglePin({ id, pinned }: Thread): void {
  attempt(call('thread/update', { threadId: id, pinned: !pinned }))
}
