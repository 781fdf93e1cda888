import { appendFileSync, renameSync, statSync } from 'node:fs'
import { format } from 'node:util'
import { LOGGED_CHARS } from '../../shared/desktop.ts'
import type { WarrantHome } from '../config/warrant-home.ts'

export const LOG_BYTES = 1024 * 1024

/** Faults, without secrets. A full file becomes `warrant.old.log`, so there are never more than two. */
export function createLog(warrantHome: WarrantHome, redact: (text: string) => string) {
  const file = warrantHome.file('warrant.log')

  function write(source: 'main' | 'window', ...parts: unknown[]): void {
    // Cut afterwards, since half a key would not be recognised.
    const text = redact(format(...parts)).slice(0, LOGGED_CHARS)
    const entry = `${new Date().toISOString()} ${source}: ${text.replaceAll('\n', '\n  ')}\n`
    try {
      const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0
      if (size + Buffer.byteLength(entry) > LOG_BYTES) renameSync(file, warrantHome.file('warrant.old.log'))
      appendFileSync(file, entry, { mode: 0o600 })
    } catch {
      // A full disk is often the very fault, and there is nowhere else to write it.
    }
  }

  /** The engine reports its faults to the console, which nobody sees when the app starts from a dock. */
  function catchFaults(): void {
    for (const level of ['error', 'warn'] as const) {
      const print = console[level]
      console[level] = (...parts: unknown[]) => {
        print(...parts)
        write('main', ...parts)
      }
    }
    process.on('uncaughtExceptionMonitor', (error) => write('main', error))
    process.on('unhandledRejection', (reason) => console.error(reason))
  }

  return { file, write, catchFaults }
}

export type Log = ReturnType<typeof createLog>
