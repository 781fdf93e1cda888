import { createContext, use } from 'react'
import type { ThreadId } from '../../shared/ids.ts'
import { useApp } from './appState.ts'

/** The thread whose files a row may open or act on. Null in an archived thread, which may have none left. */
export const ActingThread = createContext<ThreadId | null>(null)

export const useCanAct = () => use(ActingThread) !== null

/** Shortens a path inside that thread's folder, and leaves any other whole. */
export function useShortPath(): (path: string) => string {
  const threadId = use(ActingThread)
  const cwd = useApp(({ threads }) => threads.find(({ id }) => id === threadId)?.cwd)
  return (path) => (cwd && path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path)
}
