import { existsSync, rmSync } from 'node:fs'
import path from 'node:path'
import { tryLock, type Lock } from '../system/file-lock.ts'

/**
 * Tells which processes that share the store are alive. Each holds a file lock, which the system drops however
 * the process ends; a process id could be reused, or belong to another container.
 */
export class Instances {
  readonly self = crypto.randomUUID()
  readonly #folder: string
  #held: Lock | null = null

  constructor(folder: string) {
    this.#folder = folder
  }

  /** Call before recording `self` as the owner of anything. */
  claim(): string {
    const file = path.join(this.#folder, this.self)
    this.#held ??= tryLock(file, 'exclusive')
    if (!this.#held) throw new Error(`${file} is locked by another process.`)
    return this.self
  }

  isAlive(instance: string): boolean {
    if (instance === this.self) return true
    const file = path.join(this.#folder, instance)
    if (!existsSync(file)) return false
    const lock = tryLock(file, 'exclusive')
    if (!lock) return true
    lock.close()
    rmSync(file, { force: true })
    return false
  }

  close(): void {
    this.#held?.close()
    rmSync(path.join(this.#folder, this.self), { force: true })
  }
}
