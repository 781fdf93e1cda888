import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import { call } from '../connection/engine.ts'

/** A command that ends sooner than this gets no tab and no live output, which would only flicker. */
export const BLINK_MS = 400

interface Pane {
  open: boolean
  width: number
  chosen: Partial<Record<ThreadId, TerminalId>>
  /** Set only by the user's own choice, so that a terminal never takes the keyboard by itself. */
  toFocus: TerminalId | null
}

export const usePane = create(
  persist((): Pane => ({ open: false, width: 480, chosen: {}, toFocus: null }), {
    name: 'terminal-pane',
    partialize: ({ open, width }) => ({ open, width }),
  }),
)

export function showTerminal(threadId: ThreadId, terminalId: TerminalId): void {
  usePane.setState(({ chosen }) => ({ open: true, chosen: { ...chosen, [threadId]: terminalId }, toFocus: terminalId }))
}

/** The size is a guess that the terminal corrects once it is on screen. */
export async function openShell(threadId: ThreadId): Promise<void> {
  const cols = Math.min(500, Math.max(20, Math.floor(usePane.getState().width / 8) - 4))
  showTerminal(threadId, await call('terminal/open', { threadId, cols, rows: 24 }))
}
