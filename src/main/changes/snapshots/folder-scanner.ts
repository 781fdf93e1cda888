import { stat } from 'node:fs/promises'
import { relative, sep } from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { fields } from '../../git/formats.ts'
import { attempt } from '../../system/attempt.ts'
import type { Environment } from '../../system/environment.ts'
import { asRefusal } from '../../system/real-path.ts'
import { IgnorePatterns } from './ignore-patterns.ts'
import { type ObjectStore, storageCapOf } from './object-store.ts'
import { type Scanned, TooManyFiles } from './path-sorter.ts'
import { forgetIndex, type Scan, scanIndex } from './scanner.ts'
import { sameSnapshot, type Snapshot } from './snapshot.ts'
import { UnindexedFiles, type UnindexedScan } from './unindexed-files.ts'
import type { Changed, Watcher } from './watcher.ts'

/** Git gives up when a file goes away under it, as happens while a build runs. */
const ATTEMPTS = 5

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
  // Whoever starts a turn reports a config that cannot be read.
  const cap = attempt(() => storageCapOf(warrantHome)) ?? limits.storageMb * 2 ** 20
  return Math.max(16 * 2 ** 20, cap / 4)
}

/** Makes snapshots of a folder, and scans only the part of it that may have changed since the last. */
export class FolderScanner {
  readonly unindexed: UnindexedFiles
  latest: Latest | null = null
  found: Pick<UnindexedScan, 'unkept' | 'repositories'> = { unkept: [], repositories: [] }
  readonly #folder: Scanned
  readonly #warrantHome: WarrantHome
  #room = 0

  constructor(root: string, objectStore: ObjectStore, warrantHome: WarrantHome, environment: Environment) {
    const rules = new IgnorePatterns(root, objectStore, warrantHome, environment)
    this.#folder = { root, ownData: relative(root, warrantHome.root).replaceAll(sep, '/'), objectStore, rules }
    this.#warrantHome = warrantHome
    this.unindexed = new UnindexedFiles(this.#folder)
  }

  /** The latest, unless objects may have been deleted since. */
  get intact(): Latest | null {
    return this.latest?.epoch === this.#folder.objectStore.epoch() ? this.latest : null
  }

  async changed(include: string[]): Promise<Changed> {
    const { latest } = this
    if (!latest?.watcher || !include.every((path) => latest.scan.included.includes(path))) return 'any'
    const changed = await latest.watcher.changed()
    return this.#folder.rules.isCurrent() && this.intact ? changed : 'any'
  }

  stopWatching(): void {
    if (this.latest) this.latest.watcher = null
    this.#folder.rules.forgetTracked()
  }

  async scan(changed: Changed, include: string[], thorough: boolean, watcher: Watcher | null): Promise<Latest> {
    const { root, objectStore, rules } = this.#folder
    const { latest: previous, intact } = this
    if (intact && changed === 'none') return intact
    this.latest = null
    if (root === this.#warrantHome.root) throw new Refusal('Warrant keeps its own data there.')
    const stats = await stat(root).catch((error: unknown) => Promise.reject(asRefusal(error, 'Cannot open it')))
    if (!stats.isDirectory()) throw new Refusal('It is not a folder.')
    if (thorough || !previous) this.#room = roomIn(this.#warrantHome)

    const at = Date.now()
    const known = changed === 'ignored' ? intact?.scan : undefined
    if (known) watcher?.prepareForIgnored()
    const { scan, unindexed } = await patiently(objectStore, async (isFirst) => {
      const scan = isFirst && known ? known : await this.#scanIndex(include, watcher, previous?.scan.tree)
      return { scan, unindexed: await this.unindexed.scan(scan, this.#room, watcher, thorough || !isFirst) }
    })
    watcher?.settle(scan.ignored, unindexed.needless)
    watcher?.followRepository(rules.repository?.gitFolder)
    this.found = { unkept: unindexed.unkept, repositories: [...scan.repositories, ...unindexed.repositories] }
    const omitted = await objectStore.writeListing(JSON.stringify(unindexed.listing))
    const scanned = { tree: scan.name, ignored: unindexed.tree, omitted, at }
    const epoch = objectStore.epoch()
    const same = previous && sameSnapshot(previous.snapshot, scanned) ? previous : null
    const owners = same?.epoch === epoch ? same.owners : new Set<string | null>()
    return (this.latest = { snapshot: same?.snapshot ?? scanned, epoch, scan, owners, watcher })
  }

  #scanIndex(include: string[], watcher: Watcher | null, lastTree: string | undefined): Promise<Scan> {
    const foldersOf = async (tree: string | null): Promise<string[]> =>
      tree ? fields(await this.#folder.objectStore.git(['ls-tree', '-r', '-d', '-z', '--name-only', tree])) : []
    return scanIndex(this.#folder, include, {
      begin: async (tree) => watcher?.prepare(tree !== lastTree, () => foldersOf(tree)),
      enter: (folder) => watcher?.enter(folder),
    })
  }
}

async function patiently<Result>(objectStore: ObjectStore, scan: (isFirst: boolean) => Promise<Result>) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await scan(attempt === 1)
    } catch (error) {
      await objectStore.removeTemporary()
      if (attempt === ATTEMPTS || error instanceof TooManyFiles) throw error
      // The index itself may be what is wrong.
      if (attempt === ATTEMPTS - 1) await forgetIndex(objectStore)
    }
  }
}
