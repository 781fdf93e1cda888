import { createContext, use } from 'react'
import type { ThreadId } from '../../shared/ids.ts'

/** The thread whose files a row may open or act on. Null in an archived thread, which may have none left. */
export const ActingThread = createContext<ThreadId | null>(null)

export const useCanAct = () => use(ActingThread) !== null
