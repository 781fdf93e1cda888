import { createContext, use } from 'react'
import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { showFailure, call } from '../connection/calls.ts'
import { addThreads, appState, useListedThread } from './appState.ts'
import { focusComposer, showThread } from './view.ts'

/** Its turn runs, and is not down to its checks, which a new message would cancel. */
export const isWorking = ({ state, checking }: Thread) => state === 'running' && !checking

export const isPlaced = ({ state, worktree }: Thread) => state !== 'new' || worktree !== null

/** A child agent's work goes to its parent, which merges it. */
export const canLand = ({ worktree, parent, archived }: Thread) => worktree !== null && !parent && !archived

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
  showFailure(call('thread/update', { threadId: id, pinned: !pinned }))
}

/** The thread whose files a row may open or act on. Null in an archived thread, which may have none left. */
export const ActingThread = createContext<ThreadId | null>(null)

export const useCanAct = () => use(ActingThread) !== null

/** Shortens a path inside that thread's folder, and leaves any other whole. */
export function useShortPath(): (path: string) => string {
  const cwd = useListedThread(use(ActingThread))?.cwd
  return (path) => (cwd && path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path)
}
