import { EventEmitter } from 'node:events'
import type { SnapshotRepositories } from '../snapshots/snapshot-repositories.ts'
import { ChangeTracker } from './change-tracker.ts'

/** One tracker a folder, shared by every thread that works there. */
export class ChangeTrackers extends EventEmitter<{ moved: [root: string, tree: string] }> {
  readonly snapshotRepositories: SnapshotRepositories
  readonly #trackers = new Map<string, ChangeTracker>()

  constructor(snapshotRepositories: SnapshotRepositories) {
    super()
    this.snapshotRepositories = snapshotRepositories
  }

  of(root: string): ChangeTracker {
    const tracker =
      this.#trackers.get(root) ??
      new ChangeTracker(this.snapshotRepositories.of(root)).on('moved', ({ tree }) => this.emit('moved', root, tree))
    this.#trackers.set(root, tracker)
    return tracker
  }

  /** Frees what is known of a folder that has gone, unless something is still at work there. */
  forget(root: string): void {
    if (this.#trackers.get(root)?.snapshots.inUse) return
    this.#trackers.delete(root)
    this.snapshotRepositories.forget(root)
  }

  /** Runs what Warrant writes for the user, so that no turn that is running meanwhile gets the credit. */
  async asUser<Result>(files: { root: string; paths: string[] }[], write: () => Promise<Result>): Promise<Result> {
    const closes = await Promise.all(
      files.map(({ root, paths }) => this.of(root).open({ owner: null, paths: new Set(paths) })),
    )
    try {
      return await write()
    } finally {
      await Promise.all(closes.map((close) => close()))
    }
  }
}
