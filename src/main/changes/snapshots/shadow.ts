import { stat } from 'node:fs/promises'
import pLimit from 'p-limit'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import { asRefusal } from '../../access/real-path.ts'
import type { Environment, Home } from '../../config/home.ts'
import type { Lock } from '../../store/file-lock.ts'
import { fields } from '../../git/formats.ts'
import { inBatches, isPlainPath } from './disk.ts'
import { PrivateModes } from './private-modes.ts'
import { Rules } from './rules.ts'
import { type Scan, Scanner } from './scanner.ts'
import { diffSnapshots, sameSnapshot, type Snapshot } from './snapshot.ts'
import type { Edit } from './states.ts'
import { TooManyFiles } from './survey.ts'
import { nameFor, Vault } from './vault.ts'
import { Watcher } from './watcher.ts'

/** Git gives up when a file goes away under it, as happens while a build runs. */
const ATTEMPTS = 5

export interface CaptureOptions {
  /** Null keeps the snapshot only for a short while. */
  keeper: string | null
  /** Scans even if no change was reported. */
  thorough?: boolean | undefined
  /** Files to capture from now on even if they are ignored. */
  include?: string[] | undefined
}

interface Latest {
  snapshot: Snapshot
  epoch: string
  included: ReadonlySet<string>
  keepers: Set<string | null>
  /** The watcher that has seen everything since. */
  watcher: Watcher | null
}

/** The snapshots of one folder, in a git directory of Warrant's own. */
export class Shadow {
  readonly root: string
  readonly #home: Home
  readonly #vault: Vault
  readonly #rules: Rules
  readonly #modes: PrivateModes
  readonly #scanner: Scanner
  readonly #listeners = new Set<{ onChange: () => void }>()
  #watcher: Watcher | null = null
  #occupied: Lock | null = null
  #latest: Latest | null = null
  readonly #inTurn = pLimit(1)
  readonly #tellListeners = (): void => this.#listeners.forEach((each) => each.onChange())

  constructor(root: string, home: Home, environment: Environment) {
    this.root = root
    this.#home = home
    this.#vault = new Vault(home, nameFor(root))
    this.#rules = new Rules(root, this.#vault, home, environment)
    this.#modes = new PrivateModes(this.#vault)
    this.#scanner = new Scanner(root, home, this.#vault, this.#rules, this.#modes)
  }

  get inUse(): boolean {
    return this.#inTurn.activeCount + this.#inTurn.pendingCount > 0 || this.#listeners.size > 0
  }

  /** Gives the same object for as long as nothing changes. */
  capture({ keeper, thorough = false, include = [] }: CaptureOptions): Promise<Snapshot> {
    const wanted = include.filter(isPlainPath)
    return this.#inTurn(async () => {
      const known = thorough ? null : await this.#unchanged(wanted)
      if (known && (keeper === null || known.keepers.has(keeper))) return known.snapshot
      return this.#locked(async () => {
        const latest = known?.epoch === this.#vault.epoch() ? known : await this.#scan(wanted)
        if (keeper !== null || latest.keepers.size === 0) await this.#keep(latest.snapshot, keeper)
        return latest.snapshot
      })
    }).catch((error: unknown) => {
      throw new Refusal(`Cannot take a snapshot of ${this.root}. ${messageOf(error)}`, { cause: error })
    })
  }

  /** Gives a recent snapshot more keepers. */
  keep(snapshot: Snapshot, ...keepers: string[]): Promise<void> {
    return this.#inTurn(async () => {
      const latest = this.#latest
      const current = latest?.snapshot === snapshot && latest.epoch === this.#vault.epoch()
      const added = current ? keepers.filter((keeper) => !latest.keepers.has(keeper)) : keepers
      if (added.length > 0) await this.#locked(() => inBatches(added, (keeper) => this.#keep(snapshot, keeper)))
    })
  }

  /** Sorted by path. */
  async diff(a: Snapshot, b: Snapshot): Promise<Edit[]> {
    return sameSnapshot(a, b) ? [] : this.#use(() => diffSnapshots(this.#vault, this.root, a, b))
  }

  async read(blob: string): Promise<Buffer> {
    return Buffer.concat([...(await this.readAll([blob])).values()])
  }

  /** With one process for all. */
  async readAll(blobs: string[]): Promise<Map<string, Buffer>> {
    return blobs.length === 0 ? new Map() : this.#use(() => this.#vault.read(blobs))
  }

  async store(bytes: Buffer, keeper: string | null): Promise<string> {
    return (await this.storeAll([bytes], keeper)).join()
  }

  /** Also gives the keeper the blobs in `existing`. */
  storeAll(contents: Buffer[], keeper: string | null, existing: string[] = []): Promise<string[]> {
    return this.#use(async () => {
      const blobs = await inBatches(contents, (bytes) => this.#vault.write(bytes))
      await this.#vault.keep([...new Set([...blobs, ...existing])], keeper)
      return blobs
    })
  }

  /** Runs git in the shadow, which has no work tree. */
  git(args: string[], input?: Buffer | string): Promise<Buffer> {
    return this.#use(() => this.#vault.git(args, input))
  }

  /** Notes these permissions, and gives the last known ones of every path that was ever private. */
  permissions(seen: [path: string, mode: number][]): Promise<Map<string, number>> {
    return this.#use(async () => {
      await this.#modes.note(seen)
      return this.#modes.read()
    })
  }

  /** Subfolders are watched from the next capture on, which this starts. */
  watch(onChange: () => void): () => void {
    const listener = { onChange }
    this.#listeners.add(listener)
    if (!this.#watcher) {
      this.#watcher = new Watcher(this.root, this.#home.root, this.#tellListeners)
      // Whoever captures next hears of a failure.
      this.capture({ keeper: null }).catch(() => {})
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
  }

  async #unchanged(include: string[]): Promise<Latest | null> {
    const latest = this.#latest
    if (!latest?.watcher || !include.every((path) => latest.included.has(path))) return null
    return (await latest.watcher.isQuiet()) && this.#rules.isCurrent() && latest.epoch === this.#vault.epoch()
      ? latest
      : null
  }

  async #scan(include: string[]): Promise<Latest> {
    const previous = this.#latest
    this.#latest = null
    if (this.root === this.#home.root) throw new Refusal('Warrant keeps its own data there.')
    const stats = await stat(this.root).catch((error: unknown) => Promise.reject(asRefusal(error, 'Cannot open it')))
    if (!stats.isDirectory()) throw new Refusal('It is not a folder.')

    const at = Date.now()
    const watcher = this.#watcher
    const { tree, omitted, hidden, included } = await this.#scanPatiently(include, watcher, previous?.snapshot.tree)
    watcher?.settle(hidden)
    watcher?.followRepository(this.#rules.repository?.gitDir)
    const scanned = { tree, omitted, at }
    const epoch = this.#vault.epoch()
    const same = previous && sameSnapshot(previous.snapshot, scanned) ? previous : null
    const keepers = same?.epoch === epoch ? same.keepers : new Set<string | null>()
    return (this.#latest = {
      snapshot: same?.snapshot ?? scanned,
      epoch,
      included: new Set(included),
      keepers,
      watcher,
    })
  }

  async #scanPatiently(include: string[], watcher: Watcher | null, lastTree: string | undefined): Promise<Scan> {
    const foldersOf = async (tree: string | null): Promise<string[]> =>
      tree ? fields(await this.#vault.git(['ls-tree', '-r', '-d', '-z', '--name-only', tree])) : []
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#scanner.scan(include, {
          begin: async (tree) => watcher?.prepare(tree !== lastTree, () => foldersOf(tree)),
          enter: (folder) => watcher?.enter(folder),
        })
      } catch (error) {
        if (attempt === ATTEMPTS || error instanceof TooManyFiles) throw error
        // The index itself may be what is wrong.
        if (attempt === ATTEMPTS - 1) await this.#scanner.forget()
      }
    }
  }

  async #keep(snapshot: Snapshot, keeper: string | null): Promise<void> {
    await this.#vault.keep([snapshot.tree, snapshot.omitted], keeper)
    if (this.#latest?.snapshot === snapshot) this.#latest.keepers.add(keeper)
  }

  #use<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => this.#locked(work)).catch((error: unknown) => {
      throw asRefusal(error, `Cannot use the snapshots of ${this.root}`)
    })
  }

  #locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#vault.locked(async () => {
      if (this.#watcher) this.#occupied ??= this.#vault.occupy()
      await this.#vault.create()
      return work()
    })
  }
}
