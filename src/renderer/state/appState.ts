import { create } from 'zustand'
import { useShallow } from 'zustand/react/shallow'
import { AppEvent, type AppState } from '../../shared/events.ts'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import { reduceApp, withThreads } from '../../shared/reducers.ts'
import type { Thread } from '../../shared/threads.ts'
import { showFailure, showProblem } from '../connection/calls.ts'
import { subscriptions } from '../connection/engine.ts'

const useStore = create<AppState | null>(() => null)

function loaded(state: AppState | null): AppState {
  if (!state) throw new Error('The app state was read before its first snapshot.')
  return state
}

export const useAppLoaded = () => useStore((state) => state !== null)
export const appState = () => loaded(useStore.getState())

/** The selection is compared shallowly, so a selector may filter a list. */
export function useApp<Selected>(select: (state: AppState) => Selected): Selected {
  return useStore(useShallow((state) => select(loaded(state))))
}

/** Undefined for a thread that is not loaded. */
export const useListedThread = (threadId: ThreadId | null | undefined) =>
  useApp(({ threads }) => threads.find(({ id }) => id === threadId))

export const useProject = (projectId: ProjectId | undefined) =>
  useApp(({ projects }) => projects.find(({ id }) => id === projectId))

/** The question that a thread waits on. */
export const useRequest = (threadId: ThreadId) =>
  useApp(({ approvals }) => approvals.find((approval) => approval.threadId === threadId)?.request)

/** Calls back with each change of the state. Returns the function that stops it. */
export function watchApp(onChange: (now: AppState, before: AppState) => void): () => void {
  return useStore.subscribe((now, before) => now && before && onChange(now, before))
}

/** Adds threads that a call returned. One that is known already is at least as fresh, and stays. */
export function addThreads(threads: Thread[]): void {
  const state = appState()
  const known = new Set(state.threads.map(({ id }) => id))
  const unknown = threads.filter(({ id }) => !known.has(id))
  if (unknown.length > 0) useStore.setState(withThreads(state, unknown), true)
}

export function followApp(afterSnapshot: () => Promise<void>): void {
  subscriptions.follow({ kind: 'app' }, AppEvent, {
    onEvent(event) {
      if (event.type !== 'app/snapshot') return useStore.setState(reduceApp(appState(), event), true)
      useStore.setState(event.state, true)
      showFailure(afterSnapshot())
    },
    onRefusal: showProblem,
  })
}
