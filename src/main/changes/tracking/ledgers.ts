import { EventEmitter } from 'node:events'
import type { Shadows } from '../snapshots/shadows.ts'
import { Ledger } from './ledger.ts'

/** One ledger a folder, shared by every thread that works there. */
export class Ledgers extends EventEmitter<{ moved: [root: string, tree: string] }> {
  readonly shadows: Shadows
  readonly #ledgers = new Map<string, Ledger>()

  constructor(shadows: Shadows) {
    super()
    this.shadows = shadows
  }

  of(root: string): Ledger {
    const ledger =
      this.#ledgers.get(root) ??
      new Ledger(this.shadows.of(root)).on('moved', ({ tree }) => this.emit('moved', root, tree))
    this.#ledgers.set(root, ledger)
    return ledger
  }

  /** Frees what is known of a folder that has gone, unless something is still at work there. */
  forget(root: string): void {
    if (this.#ledgers.get(root)?.shadow.inUse) return
    this.#ledgers.delete(root)
    this.shadows.forget(root)
  }

  /** Runs what Warrant writes for the user, so that no turn that is running meanwhile gets the credit. */
  async asUser<Result>(files: { root: string; paths: string[] }[], write: () => Promise<Result>): Promise<Result> {
    const closes = await Promise.all(
      files.map(({ root, paths }) => this.of(root).open({ keeper: null, paths: new Set(paths) })),
    )
    try {
      return await write()
    } finally {
      await Promise.all(closes.map((close) => close()))
    }
  }
}
