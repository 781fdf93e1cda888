import type { FileHandle } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import type { TreeEntry } from '../../git/objects.ts'
import type { Git } from '../../git/run.ts'
import { reading } from '../../journal/contents.ts'
import { inBatches, isPlainPath } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import type { Lock } from '../../system/file-lock.ts'
import { asRefusal } from '../../system/real-path.ts'
import { FolderScanner } from './folder-scanner.ts'
import type { Unkept } from './inventory.ts'
import { blobOf, nameFor, ObjectStore } from './object-store.ts'
import { type Copy, versionOf } from './pieces.ts'
import { diffSnapshots, type FoundEdit, listingOf, sameSnapshot, type Snapshot } from './snapshot.ts'
import { isLarge } from './states.ts'
import { Watcher } from './watcher.ts'

export interface CaptureOptions {
  /** Null keeps the snapshot only for a short while. */
  owner: string | null
  /** Scans even if no change was reported. */
  thorough?: boolean | undefined
  /** Files to capture from now on even if they are ignored. */
  include?: string[] | undefined
}

/** The snapshots of one folder, in a git directory of Warrant's own. */
export class SnapshotRepository {
  readonly root: string
  readonly warrantHome: WarrantHome
  readonly #objectStore: ObjectStore
  readonly #scanner: FolderScanner
  readonly #listeners = new Set<{ onChange: () => void }>()
  #watcher: Watcher | null = null
  #occupied: Lock | null = null
  readonly #oneAtATime = pLimit(1)
  readonly #tellListeners = (): void => this.#listeners.forEach((each) => each.onChange())

  constructor(root: string, warrantHome: WarrantHome, environment: Environment) {
    this.root = root
    this.warrantHome = warrantHome
    this.#objectStore = new ObjectStore(warrantHome, nameFor(root))
    this.#scanner = new FolderScanner(root, this.#objectStore, warrantHome, environment)
  }

  get inUse(): boolean {
    return this.#oneAtATime.activeCount + this.#oneAtATime.pendingCount > 0 || this.#listeners.size > 0
  }

  /** Gives the same object for as long as nothing changes. */
  capture({ owner, thorough = false, include = [] }: CaptureOptions): Promise<Snapshot> {
    const wanted = include.filter(isPlainPath)
    return this.#oneAtATime(async () => {
      const changed = thorough ? 'any' : await this.#scanner.changed(wanted)
      const known = changed === 'none' ? this.#scanner.latest : null
      if (known && (owner === null || known.owners.has(owner))) return known.snapshot
      return this.#locked(async () => {
        const latest = await this.#scanner.scan(changed, wanted, thorough, this.#watcher)
        if (owner !== null || latest.owners.size === 0) await this.#keep(latest.snapshot, owner)
        return latest.snapshot
      })
    }).catch((error: unknown) => {
      throw new Refusal(`Cannot take a snapshot of ${this.root}. ${messageOf(error)}`, { cause: error })
    })
  }

  /** What the latest snapshot could not keep. */
  get unkept(): Unkept[] {
    return this.#scanner.found.unkept
  }

  /** The subfolders that were repositories at the latest snapshot. */
  get repositories(): string[] {
    return this.#scanner.found.repositories
  }

  /** Copies the large files that have changed since their last copy, if they are `wanted` or their turn has come. */
  async copyLarge(wanted: (path: string) => boolean): Promise<void> {
    const { large } = this.#scanner.unindexed
    const behind = large.behind(wanted)
    if (behind.length > 0) await this.#use(() => large.catchUp(behind))
  }

  /** Gives a recent snapshot more owners. */
  keep(snapshot: Snapshot, ...owners: string[]): Promise<void> {
    return this.#oneAtATime(async () => {
      const latest = this.#scanner.intact
      const added = latest?.snapshot === snapshot ? owners.filter((owner) => !latest.owners.has(owner)) : owners
      if (added.length > 0) await this.#locked(() => inBatches(added, (owner) => this.#keep(snapshot, owner)))
    })
  }

  /** Sorted by path. */
  async diff(a: Snapshot, b: Snapshot): Promise<FoundEdit[]> {
    return sameSnapshot(a, b) ? [] : this.#use(() => diffSnapshots(this.#objectStore, this.root, a, b))
  }

  async read(blob: string): Promise<Buffer> {
    return Buffer.concat([...(await this.readAll([blob])).values()])
  }

  /** With one process for all. */
  async readAll(blobs: string[]): Promise<Map<string, Buffer>> {
    return blobs.length === 0 ? new Map() : this.#use(() => this.#objectStore.read(blobs))
  }

  async store(bytes: Buffer, owner: string | null): Promise<string> {
    return (await this.storeAll([bytes], owner)).join()
  }

  /** Also gives the owner the blobs in `existing`. */
  storeAll(contents: Buffer[], owner: string | null, existing: string[] = []): Promise<string[]> {
    return this.#use(async () => {
      const blobs = await inBatches(contents, (bytes) => this.#objectStore.write(bytes))
      await this.#objectStore.keep([...new Set([...blobs, ...existing])], owner)
      return blobs
    })
  }

  /** Nothing keeps it. */
  writeTree = (entries: TreeEntry[]): Promise<string> => this.#use(() => this.#objectStore.writeTree(entries))

  /** Keeps a file of any size, by its real path, and returns the blob that `pieces` reads. */
  storeFile(file: string, owner: string | null): Promise<string> {
    const store = async (opened: FileHandle): Promise<string> => {
      const version = versionOf(await opened.stat())
      if (!(await this.copyOf(version))?.exact) await this.#objectStore.pieces.copy(opened, version)
      await this.#objectStore.keep([version], owner)
      return version
    }
    return this.#use(() => reading(file, store))
  }

  /** Copies blobs of any size from another folder's snapshots. */
  async takeOver(source: SnapshotRepository, blobs: string[], owner: string): Promise<void> {
    const large = blobs.filter(isLarge)
    const small = await source.readAll(blobs.filter((blob) => !isLarge(blob)))
    for (const version of large)
      await this.#use(() => this.#objectStore.pieces.copyFrom(source.#objectStore.pieces, version))
    await this.storeAll([...small.values()], owner, large)
  }

  /** A large blob's content. */
  pieces(blob: string): AsyncIterable<Buffer> {
    return this.#objectStore.pieces.read(blob)
  }

  copyOf(blob: string): Promise<Copy | null> {
    return this.#objectStore.pieces.find(blob)
  }

  /** Whether the folder's file is a large blob, or has its content. */
  holds(path: string, blob: string): Promise<boolean> {
    return reading(join(this.root, path), (file) => this.#objectStore.pieces.matches(file, blob))
  }

  /** The path of a folder that lasts as long as these snapshots do. */
  folder(name: string): Promise<string> {
    return this.#use(async () => this.#objectStore.file(name))
  }

  /** Runs git in the snapshot repository, which has no work tree. */
  readonly git: Git = (args, options) => this.#use(() => this.#objectStore.git(args, options))

  /** Records these permissions, and gives the last known ones of every path that was ever private. */
  permissions(seen: [path: string, mode: number][]): Promise<Map<string, number>> {
    return this.#use(async () => {
      await this.#objectStore.modes.record(seen)
      return this.#objectStore.modes.read()
    })
  }

  /** Subfolders are watched from the next capture on, which this starts. */
  watch(onChange: () => void): () => void {
    const listener = { onChange }
    this.#listeners.add(listener)
    if (!this.#watcher) {
      this.#watcher = new Watcher(this.root, this.warrantHome.root, this.#tellListeners)
      // Whoever captures next hears of a failure.
      this.capture({ owner: null }).catch(() => {})
    }
    return () => {
      if (this.#listeners.delete(listener) && this.#listeners.size === 0) this.#stopWatching()
    }
  }

  async close(): Promise<void> {
    this.#listeners.clear()
    this.#stopWatching()
    await this.#oneAtATime(() => {})
  }

  #stopWatching(): void {
    this.#watcher?.close()
    this.#occupied?.close()
    this.#watcher = this.#occupied = null
    this.#scanner.stopWatching()
    this.#oneAtATime(() => this.#scanner.unindexed.forget()).catch(() => {})
  }

  async #keep(snapshot: Snapshot, owner: string | null): Promise<void> {
    // A copy that has just been made is safe for a while without an owner.
    const large =
      owner === null ? [] : (await listingOf(this.#objectStore, snapshot)).large.map(([, , version]) => version)
    await this.#objectStore.keep([snapshot.tree, snapshot.ignored ?? snapshot.tree, snapshot.omitted, ...large], owner)
    if (this.#scanner.latest?.snapshot === snapshot) this.#scanner.latest.owners.add(owner)
  }

  #use<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#oneAtATime(() => this.#locked(work)).catch((error: unknown) => {
      throw asRefusal(error, `Cannot use the snapshots of ${this.root}`)
    })
  }

  #locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#objectStore.locked(async () => {
      if (this.#watcher) this.#occupied ??= this.#objectStore.occupy()
      await this.#objectStore.create()
      return work()
    })
  }
}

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
