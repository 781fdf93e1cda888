import { LOGGED_CHARS } from '../../shared/desktop.ts'
import { call } from '../connection/engine.ts'
import { keyboard } from '../ui/keyboard/keyboard.ts'

/** A browser keeps faults in its console. The desktop has none in sight, so there they go to the log file. */
export function logFault(error: unknown): void {
  if (!keyboard.desktop) return
  const text = (error instanceof Error && error.stack) || String(error)
  // A failure to report a fault must not become the next fault.
  call('desktop/log', { text: text.slice(0, LOGGED_CHARS) }).catch(() => {})
}

export function logUncaughtFaults(): void {
  addEventListener('error', ({ error, message }) => logFault(error ?? message))
  addEventListener('unhandledrejection', ({ reason }) => logFault(reason))
}
