import { create } from 'zustand'
import type { AppState } from '../../../shared/events.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Params } from '../../../shared/methods.ts'
import type { ModelChoice } from '../../../shared/models.ts'
import type { Thread } from '../../../shared/threads.ts'
import type { Start } from '../../../shared/worktrees.ts'
import { call } from '../../connection/calls.ts'
import { appState } from '../../state/appState.ts'
import { isPlaced } from '../../state/threads.ts'
import { shownThreadId, showPage, useView } from '../../state/view.ts'

/** Where a new thread will work. What one kind does not use is kept for a change of mind. */
export interface Place {
  kind: 'folder' | 'worktree' | 'contest'
  start: Start
  /** One for each attempt. Null is the thread's own. */
  models: (ModelChoice | null)[]
}

export const useChosenPlaces = create<Partial<Record<ThreadId, Place>>>(() => ({}))

export const folderIsBusy = (thread: Thread, { threads }: AppState) =>
  threads.some(({ id, cwd, state }) => id !== thread.id && cwd === thread.cwd && state === 'running')

export const suggestedPlace = (apart: boolean): Place => ({
  kind: apart ? 'worktree' : 'folder',
  start: { kind: 'files' },
  models: [null, null, null],
})

async function placeOf(thread: Thread): Promise<Place> {
  const chosen = useChosenPlaces.getState()[thread.id]
  if (chosen) return chosen
  if (!folderIsBusy(thread, appState())) return suggestedPlace(false)
  const { problem } = await call('project/branches', { projectId: thread.projectId })
  return suggestedPlace(problem === null)
}

/** Sends an idle thread a message. A new thread goes where its picker says. */
export async function startTurn(
  thread: Thread,
  content: Pick<Params<'turn/start'>, 'text' | 'attachments'>,
): Promise<void> {
  const message = { ...content, threadId: thread.id }
  const place = isPlaced(thread) ? null : await placeOf(thread)
  if (place?.kind === 'contest') {
    const contestId = await call('contest/start', { ...message, start: place.start, models: place.models })
    if (shownThreadId(useView.getState()) === thread.id) showPage({ kind: 'contest', contestId })
  } else {
    await call('turn/start', place?.kind === 'worktree' ? { ...message, worktree: place.start } : message)
  }
}
