import { existsSync, mkdirSync, rmSync } from 'node:fs'
import path from 'node:path'
import Sqlite from 'better-sqlite3'
import { codeOf } from '../../shared/errors.ts'

function lock(file: string): Sqlite.Database {
  const sqlite = new Sqlite(file, { timeout: 0 })
  try {
    sqlite.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
    return sqlite
  } catch (error) {
    sqlite.close()
    throw error
  }
}

/**
 * Tells which processes that share the store are alive. Each holds a file lock, which the system drops however
 * the process ends; a process id could be reused, or belong to another container.
 */
export class Owners {
  readonly self = crypto.randomUUID()
  readonly #folder: string
  #held: Sqlite.Database | undefined

  constructor(folder: string) {
    this.#folder = folder
  }

  /** Call before recording `self` as the owner of anything. */
  claim(): string {
    mkdirSync(this.#folder, { recursive: true })
    this.#held ??= lock(path.join(this.#folder, this.self))
    return this.self
  }

  isAlive(owner: string): boolean {
    if (owner === this.self) return true
    const file = path.join(this.#folder, owner)
    if (!existsSync(file)) return false
    try {
      lock(file).close()
    } catch (error) {
      if (codeOf(error) === 'SQLITE_BUSY') return true
      throw error
    }
    rmSync(file, { force: true })
    return false
  }

  close(): void {
    this.#held?.close()
    rmSync(path.join(this.#folder, this.self), { force: true })
  }
}
