import type { ProjectId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { attempt } from '../connection/problems.ts'
import { addThreads, appState } from './appState.ts'
import { focusComposer } from './composerFocus.ts'
import { isPlaced } from './threadFacts.ts'
import { showThread } from './view.ts'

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

export function togglePin({ id, pinned }: Thread): void {
  attempt(call('thread/update', { threadId: id, pinned: !pinned }))
}
