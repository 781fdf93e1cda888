import { create } from 'zustand'
import type { AppState } from '../../../shared/events.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { ModelChoice } from '../../../shared/models.ts'
import type { Thread } from '../../../shared/threads.ts'
import type { Start } from '../../../shared/worktrees.ts'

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
