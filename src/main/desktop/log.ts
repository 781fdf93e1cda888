import { appendFileSync, renameSync, statSync } from 'node:fs'
import { format } from 'node:util'
import { LOGGED_CHARS } from '../../shared/desktop.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Redactor } from './redactor.ts'

export const LOG_BYTES = 1024 * 1024

/** Faults, without secrets. A full file becomes `warrant.old.log`, so there are never more than two. */
export class Log {
  readonly file: string
  readonly #old: string
  readonly #redactor: Redactor

  constructor(warrantHome: WarrantHome, redactor: Redactor) {
    this.file = warrantHome.file('warrant.log')
    this.#old = warrantHome.file('warrant.old.log')
    this.#redactor = redactor
  }

  write(source: 'main' | 'window', ...parts: unknown[]): void {
    // Cut afterwards, since half a key would not be recognised.
    const text = this.#redactor.redact(format(...parts)).slice(0, LOGGED_CHARS)
    const entry = `${new Date().toISOString()} ${source}: ${text.replaceAll('\n', '\n  ')}\n`
    try {
      const size = statSync(this.file, { throwIfNoEntry: false })?.size ?? 0
      if (size + Buffer.byteLength(entry) > LOG_BYTES) renameSync(this.file, this.#old)
      appendFileSync(this.file, entry, { mode: 0o600 })
    } catch {
      // A full disk is often the very fault, and there is nowhere else to write it.
    }
  }

  /** The engine reports its faults to the console, which nobody sees when the app starts from a dock. */
  catchFaults(): void {
    for (const level of ['error', 'warn'] as const) {
      const print = console[level]
      console[level] = (...parts: unknown[]) => {
        print(...parts)
        this.write('main', ...parts)
      }
    }
    process.on('uncaughtExceptionMonitor', (error) => this.write('main', error))
    process.on('unhandledRejection', (reason) => console.error(reason))
  }
}
