import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import { call } from '../connection/calls.ts'

/** A command that ends sooner than this gets no tab and no live output, which would only flicker. */
export const BLINK_MS = 400

interface Pane {
  open: boolean
  chosen: Partial<Record<ThreadId, TerminalId>>
  /** Set only by the user's own choice, so that a terminal never takes the keyboard by itself. */
  toFocus: TerminalId | 'viewed' | null
}

export const usePane = create(
  persist((): Pane => ({ open: false, chosen: {}, toFocus: null }), {
    name: 'terminal-pane',
    partialize: ({ open, chosen }) => ({ open, chosen: Object.fromEntries(Object.entries(chosen).slice(-50)) }),
  }),
)

export function chooseTerminal(threadId: ThreadId, terminalId: TerminalId): void {
  usePane.setState(({ chosen }) => ({ chosen: { ...chosen, [threadId]: terminalId } }))
}

export function showTerminal(threadId: ThreadId, terminalId: TerminalId): void {
  chooseTerminal(threadId, terminalId)
  usePane.setState({ open: true, toFocus: terminalId })
}

/** The size is a guess that the terminal corrects once it is on screen. */
export async function openShell(threadId: ThreadId): Promise<void> {
  showTerminal(threadId, await call('terminal/open', { threadId, cols: 60, rows: 24 }))
}

/** An editor that runs in a terminal gets a tab here. */
export async function openInEditor(threadId: ThreadId, path: string, line: number): Promise<void> {
  const terminalId = await call('changes/open', { threadId, path, line: Math.max(1, line) })
  if (terminalId) showTerminal(threadId, terminalId)
}
