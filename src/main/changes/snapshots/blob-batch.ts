import { blobOf } from './object-store.ts'
import type { SnapshotRepository } from './snapshot-repository.ts'

/** Collects contents to put into a snapshot repository at once. Nothing keeps them there: they last until it is next pruned. */
export class BlobBatch {
  readonly #contents = new Map<string, Buffer>()

  add(bytes: Buffer): string {
    const blob = blobOf(bytes)
    this.#contents.set(blob, bytes)
    return blob
  }

  async write(snapshots: SnapshotRepository): Promise<void> {
    await snapshots.storeAll([...this.#contents.values()], null)
  }
}
