import { constants } from 'node:fs'
import { stat } from 'node:fs/promises'
import { join, relative, sep } from 'node:path'
import pLimit from 'p-limit'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import { readConfig } from '../../config/config-file.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { fields } from '../../git/formats.ts'
import type { GitOptions } from '../../git/run.ts'
import { inBatches, isPlainPath } from '../../system/disk.ts'
import type { Environment } from '../../system/environment.ts'
import type { Lock } from '../../system/file-lock.ts'
import { asRefusal, withRealFile } from '../../system/real-path.ts'
import { IgnorePatterns } from './ignore-patterns.ts'
import { nameFor, ObjectStore } from './object-store.ts'
import { TooManyFiles } from './path-sorter.ts'
import { type Copy, versionOf } from './pieces.ts'
import { PrivateModes } from './private-modes.ts'
import type { Unkept } from './room.ts'
import { type Scan, Scanner } from './scanner.ts'
import { diffSnapshots, type FoundEdit, listingOf, sameSnapshot, type Snapshot } from './snapshot.ts'
import { isLarge } from './states.ts'
import { type UnindexedScan, UnindexedFiles } from './unindexed-files.ts'
import { type Changed, Watcher } from './watcher.ts'

/** Git gives up when a file goes away under it, as happens while a build runs. */
const ATTEMPTS = 5

export interface CaptureOptions {
  /** Null keeps the snapshot only for a short while. */
  owner: string | null
  /** Scans even if no change was reported. */
  thorough?: boolean | undefined
  /** Files to capture from now on even if they are ignored. */
  include?: string[] | undefined
}

interface Latest {
  snapshot: Snapshot
  epoch: string
  scan: Scan
  owners: Set<string | null>
  /** The watcher that has seen everything since. */
  watcher: Watcher | null
}

/** A folder's ignored and large files may take a quarter of the cap on storage, and always have room for a few. */
function roomIn(warrantHome: WarrantHome): number {
  try {
    return Math.max(16, (readConfig(warrantHome).storage_limit_mb ?? limits.storageMb) / 4) * 2 ** 20
  } catch {
    // Whoever starts a turn reports a config that cannot be read.
    return (limits.storageMb / 4) * 2 ** 20
  }
}

/** The snapshots of one folder, in a git directory of Warrant's own. */
export class SnapshotRepository {
  readonly root: string
  readonly #warrantHome: WarrantHome
  readonly #objectStore: ObjectStore
  readonly #rules: IgnorePatterns
  readonly #modes: PrivateModes
  readonly #scanner: Scanner
  readonly #unindexed: UnindexedFiles
  #room = 0
  readonly #listeners = new Set<{ onChange: () => void }>()
  #watcher: Watcher | null = null
  #occupied: Lock | null = null
  #latest: Latest | null = null
  #found: Pick<UnindexedScan, 'unkept' | 'repositories'> = { unkept: [], repositories: [] }
  readonly #inTurn = pLimit(1)
  readonly #tellListeners = (): void => this.#listeners.forEach((each) => each.onChange())

  constructor(root: string, warrantHome: WarrantHome, environment: Environment) {
    this.root = root
    this.#warrantHome = warrantHome
    this.#objectStore = new ObjectStore(warrantHome, nameFor(root))
    this.#rules = new IgnorePatterns(root, this.#objectStore, warrantHome, environment)
    this.#modes = new PrivateModes(this.#objectStore)
    const ownData = relative(root, warrantHome.root).replaceAll(sep, '/')
    this.#scanner = new Scanner(root, ownData, this.#objectStore, this.#rules, this.#modes)
    this.#unindexed = new UnindexedFiles(root, ownData, this.#objectStore, this.#modes)
  }

  get inUse(): boolean {
    return this.#inTurn.activeCount + this.#inTurn.pendingCount > 0 || this.#listeners.size > 0
  }

  /** Gives the same object for as long as nothing changes. */
  capture({ owner, thorough = false, include = [] }: CaptureOptions): Promise<Snapshot> {
    const wanted = include.filter(isPlainPath)
    return this.#inTurn(async () => {
      const changed = thorough ? 'any' : await this.#changed(wanted)
      const known = changed === 'none' ? this.#latest : null
      if (known && (owner === null || known.owners.has(owner))) return known.snapshot
      return this.#locked(async () => {
        const intact = this.#latest?.epoch === this.#objectStore.epoch()
        const latest = known && intact ? known : await this.#scan(wanted, thorough, intact && changed === 'ignored')
        if (owner !== null || latest.owners.size === 0) await this.#keep(latest.snapshot, owner)
        return latest.snapshot
      })
    }).catch((error: unknown) => {
      throw new Refusal(`Cannot take a snapshot of ${this.root}. ${messageOf(error)}`, { cause: error })
    })
  }

  /** What the latest snapshot could not keep. */
  get unkept(): Unkept[] {
    return this.#found.unkept
  }

  /** The subfolders that were repositories at the latest snapshot. */
  get repositories(): string[] {
    return this.#found.repositories
  }

  /** Copies the large files that have changed since their last copy, if they are `wanted` or their turn has come. */
  async copyLarge(wanted: (path: string) => boolean): Promise<void> {
    const { large } = this.#unindexed
    const behind = large.behind(wanted)
    if (behind.length > 0) await this.#use(() => large.catchUp(behind))
  }

  /** Gives a recent snapshot more owners. */
  keep(snapshot: Snapshot, ...owners: string[]): Promise<void> {
    return this.#inTurn(async () => {
      const latest = this.#latest
      const current = latest?.snapshot === snapshot && latest.epoch === this.#objectStore.epoch()
      const added = current ? owners.filter((owner) => !latest.owners.has(owner)) : owners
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

  /** Keeps a file of any size, by its real path, and returns the blob that `pieces` reads. */
  storeFile(file: string, owner: string | null): Promise<string> {
    return this.#use(() =>
      withRealFile(file, constants.O_RDONLY, async (opened) => {
        const version = versionOf(await opened.stat())
        if (!(await this.copyOf(version))?.exact) await this.#objectStore.pieces.copy(opened, version)
        await this.#objectStore.keep([version], owner)
        return version
      }),
    )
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
    return withRealFile(join(this.root, path), constants.O_RDONLY, (file) =>
      this.#objectStore.pieces.matches(file, blob),
    )
  }

  /** The path of a folder that lasts as long as these snapshots do. */
  folder(name: string): Promise<string> {
    return this.#use(async () => this.#objectStore.file(name))
  }

  /** Runs git in the snapshot repository, which has no work tree. */
  git(args: string[], options?: GitOptions): Promise<Buffer> {
    return this.#use(() => this.#objectStore.git(args, options))
  }

  /** Records these permissions, and gives the last known ones of every path that was ever private. */
  permissions(seen: [path: string, mode: number][]): Promise<Map<string, number>> {
    return this.#use(async () => {
      await this.#modes.record(seen)
      return this.#modes.read()
    })
  }

  /** Subfolders are watched from the next capture on, which this starts. */
  watch(onChange: () => void): () => void {
    const listener = { onChange }
    this.#listeners.add(listener)
    if (!this.#watcher) {
      this.#watcher = new Watcher(this.root, this.#warrantHome.root, this.#tellListeners)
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
    await this.#inTurn(() => {})
  }

  #stopWatching(): void {
    this.#watcher?.close()
    this.#occupied?.close()
    this.#watcher = this.#occupied = null
    if (this.#latest) this.#latest.watcher = null
    this.#rules.forgetTracked()
    this.#inTurn(() => this.#unindexed.forget()).catch(() => {})
  }

  async #changed(include: string[]): Promise<Changed> {
    const latest = this.#latest
    if (!latest?.watcher || !include.every((path) => latest.scan.included.includes(path))) return 'any'
    const changed = await latest.watcher.changed()
    return this.#rules.isCurrent() && latest.epoch === this.#objectStore.epoch() ? changed : 'any'
  }

  async #scan(include: string[], thorough: boolean, onlyIgnored: boolean): Promise<Latest> {
    const previous = this.#latest
    this.#latest = null
    if (this.root === this.#warrantHome.root) throw new Refusal('Warrant keeps its own data there.')
    const stats = await stat(this.root).catch((error: unknown) => Promise.reject(asRefusal(error, 'Cannot open it')))
    if (!stats.isDirectory()) throw new Refusal('It is not a folder.')
    if (thorough || !previous) this.#room = roomIn(this.#warrantHome)

    const at = Date.now()
    const watcher = this.#watcher
    if (onlyIgnored) watcher?.prepareForIgnored()
    const { scan, unindexed } = await this.#patiently(async (isFirst) => {
      const known = isFirst && onlyIgnored ? previous?.scan : undefined
      const scan = known ?? (await this.#scanIndex(include, watcher, previous?.scan.tree))
      return { scan, unindexed: await this.#unindexed.scan(scan, this.#room, watcher, thorough || !isFirst) }
    })
    watcher?.settle(scan.ignored, unindexed.needless)
    watcher?.followRepository(this.#rules.repository?.gitFolder)
    this.#found = { unkept: unindexed.unkept, repositories: [...scan.repositories, ...unindexed.repositories] }
    const omitted = await this.#objectStore.writeListing(JSON.stringify(unindexed.listing))
    const scanned = { tree: scan.name, ignored: unindexed.tree, omitted, at }
    const epoch = this.#objectStore.epoch()
    const same = previous && sameSnapshot(previous.snapshot, scanned) ? previous : null
    const owners = same?.epoch === epoch ? same.owners : new Set<string | null>()
    return (this.#latest = { snapshot: same?.snapshot ?? scanned, epoch, scan, owners, watcher })
  }

  #scanIndex(include: string[], watcher: Watcher | null, lastTree: string | undefined): Promise<Scan> {
    const foldersOf = async (tree: string | null): Promise<string[]> =>
      tree ? fields(await this.#objectStore.git(['ls-tree', '-r', '-d', '-z', '--name-only', tree])) : []
    return this.#scanner.scan(include, {
      begin: async (tree) => watcher?.prepare(tree !== lastTree, () => foldersOf(tree)),
      enter: (folder) => watcher?.enter(folder),
    })
  }

  async #patiently<Result>(scan: (isFirst: boolean) => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await scan(attempt === 1)
      } catch (error) {
        await this.#objectStore.removeTemporary()
        if (attempt === ATTEMPTS || error instanceof TooManyFiles) throw error
        // The index itself may be what is wrong.
        if (attempt === ATTEMPTS - 1) await this.#scanner.forget()
      }
    }
  }

  async #keep(snapshot: Snapshot, owner: string | null): Promise<void> {
    // A copy that has just been made is safe for a while without an owner.
    const large =
      owner === null ? [] : (await listingOf(this.#objectStore, snapshot)).large.map(([, , version]) => version)
    await this.#objectStore.keep([snapshot.tree, snapshot.ignored ?? snapshot.tree, snapshot.omitted, ...large], owner)
    if (this.#latest?.snapshot === snapshot) this.#latest.owners.add(owner)
  }

  #use<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => this.#locked(work)).catch((error: unknown) => {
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
