import { join, posix } from 'node:path'
import * as z from 'zod'
import { codeOf } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import type { TreeEntry } from '../../git/objects.ts'
import { inBatches, nullIfMissing, stampOf, writeWhole } from '../../system/disk.ts'
import { byPath } from '../../system/paths.ts'
import { isMissing } from '../../system/real-path.ts'
import {
  choose,
  fewPaths,
  type FileItem,
  type FolderItem,
  type FolderWatch,
  Inventory,
  type Item,
  type Unkept,
} from './inventory.ts'
import type { ObjectStore } from './object-store.ts'
import type { Scanned } from './path-sorter.ts'
import { LargeFiles } from './pieces.ts'
import { contentOf } from './present.ts'
import type { Scan } from './scanner.ts'
import type { Listing } from './snapshot.ts'
import { modeOf } from './states.ts'

/** A second change within the clock's tick would leave a file's stamp as it is. */
const TICK_MS = 20

/** Spares a new process the reading of every file. `objects` hold all that it names. */
const Memory = z.object({
  objects: z.array(z.string()),
  files: z.array(z.tuple([z.string(), z.tuple([z.string(), z.string()])])),
})

export const readMemory = async (objectStore: ObjectStore): Promise<z.infer<typeof Memory>> =>
  (await objectStore.readJson('leftovers.json', Memory)) ?? { objects: [], files: [] }

export interface UnindexedScan {
  /** The tree of the small files. */
  tree: string
  listing: Listing
  unkept: Unkept[]
  /** Folders whose changes are of no interest. */
  needless: string[]
  repositories: string[]
}

/** Small files and whole folders as entries of a tree, and the large files among and below them. */
interface Stored {
  entries: TreeEntry[]
  large: FileItem[]
}

const isLargeItem = ({ bytes }: FileItem): boolean => bytes > limits.ignoredFile

/** Keeps what git's index leaves out, ignored and large files, as far as there is room. It starts no process. */
export class UnindexedFiles {
  readonly large: LargeFiles
  readonly #root: string
  readonly #objectStore: ObjectStore
  readonly #inventory: Inventory
  #stored = new WeakMap<FolderItem, Stored>()
  /** By path, a small file's stamp and blob. */
  #files = new Map<string, [stamp: string, blob: string]>()
  #unsaved = 0
  #seenModes: [string, number][] = []
  #epoch = ''

  constructor(folder: Scanned) {
    this.#root = folder.root
    this.#objectStore = folder.objectStore
    this.#inventory = new Inventory(folder)
    this.large = new LargeFiles(folder.root, folder.objectStore.pieces)
  }

  /** `afresh` trusts no watch. */
  async scan(left: Scan, bytes: number, watch: FolderWatch | null, afresh: boolean): Promise<UnindexedScan> {
    if (afresh) this.#inventory.forget()
    if (this.#epoch !== this.#objectStore.epoch()) await this.#recall()
    const items: Item[] = []
    for (const path of [...left.hidden, ...left.oversized]) {
      const item = await this.#inventory.look(path, left.ignored.has(path), watch)
      if (item) items.push(item)
    }
    const { kept, unkept } = choose(items, { bytes, files: limits.ignoredFiles })
    const stored = await this.#storeAll(kept)
    const tree = await this.#objectStore.writeTree(stored.entries)
    const unignored = new Set(left.oversized)
    const large = await this.#follow(stored.large, unignored, unkept)
    await this.#objectStore.modes.record(this.#seenModes.splice(0))
    await this.#remember(tree, large, kept)

    const folders = foldersIn(items)
    const needless = [items, ...folders.map((folder) => folder.items)].flatMap((each) =>
      each.filter(({ kind }) => kind === 'needless').map(({ path }) => path),
    )
    const oversized = unkept.filter((item) => item.kind === 'file')
    const listing: Listing = {
      hidden: [...needless, ...unkept.filter(({ kind }) => kind !== 'file').map(({ path }) => path)].toSorted(),
      oversized: oversized
        .toSorted(byPath)
        .map(({ path, stats: { ino, size, mtimeMs } }) => [path, [ino, size, mtimeMs].join(), !unignored.has(path)]),
      large,
      forced: left.forced,
    }
    const repositories = folders.filter(({ isRepository }) => isRepository).map(({ path }) => path)
    return { tree, listing, unkept: fewPaths(unkept), needless, repositories }
  }

  /** Frees memory and open files. */
  async forget(): Promise<void> {
    this.#epoch = ''
    this.#files.clear()
    this.#inventory.forget()
    await this.large.forget()
  }

  /** What this process knew may have been deleted since. */
  async #recall(): Promise<void> {
    await this.large.forget()
    this.#stored = new WeakMap()
    this.#files = new Map((await readMemory(this.#objectStore)).files)
    this.#epoch = this.#objectStore.epoch()
  }

  async #storeAll(items: Item[]): Promise<Stored> {
    const files = items.filter((item) => item.kind === 'file')
    const small = files.filter((file) => !isLargeItem(file))
    const entries = (await inBatches(small, (file) => this.#storeFile(file))).filter((entry) => entry !== null)
    const all = [{ entries, large: files.filter(isLargeItem) }]
    for (const folder of items.filter((item) => item.kind === 'folder')) all.push(await this.#storeFolder(folder))
    return { entries: all.flatMap((each) => each.entries), large: all.flatMap((each) => each.large) }
  }

  async #storeFolder(folder: FolderItem): Promise<Stored> {
    const known = this.#stored.get(folder)
    if (known) return known
    this.#seenModes.push([folder.path, folder.mode])
    const { entries, large } = await this.#storeAll(folder.items)
    const inside = entries.map((entry) => ({ ...entry, path: posix.basename(entry.path) }))
    const id = inside.length > 0 && (await this.#objectStore.writeTree(inside))
    const stored: Stored = { entries: id ? [{ path: folder.path, mode: 'folder', id }] : [], large }
    this.#stored.set(folder, stored)
    return stored
  }

  /** Null if it has gone. Any other surprise fails the scan, which starts again. */
  async #storeFile({ path, stats }: FileItem): Promise<TreeEntry | null> {
    const [stamp, mode, file] = [stampOf(stats), modeOf(stats), join(this.#root, path)]
    const known = this.#files.get(path)
    if (known?.[0] === stamp) return { path, mode, id: known[1] }
    const isSettled = stats.ctimeMs < Date.now() - TICK_MS
    const bytes = await contentOf(file, mode).catch(nullIfMissing)
    if (!bytes) return null
    const id = await this.#objectStore.write(bytes)
    this.#files.set(path, [isSettled ? stamp : '', id])
    this.#unsaved++
    if (mode !== 'link') this.#seenModes.push([path, stats.mode])
    return { path, mode, id }
  }

  /** A file that the disk has no room for joins `unkept`. */
  async #follow(files: FileItem[], unignored: ReadonlySet<string>, unkept: Item[]): Promise<Listing['large']> {
    await this.large.keepOnly(new Set(files.map(({ path }) => path)))
    const large: Listing['large'] = []
    for (const file of files) {
      const { path, stats } = file
      try {
        large.push([path, modeOf(stats), await this.large.follow(path, stats), !unignored.has(path)])
        this.#seenModes.push([path, stats.mode])
      } catch (error) {
        if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') unkept.push(file)
        else if (!isMissing(error)) throw error
      }
    }
    return large.toSorted(([one], [other]) => (one < other ? -1 : 1))
  }

  /** Only once a twentieth is new, so that a step's cost follows what it changed. */
  async #remember(tree: string, large: Listing['large'], kept: Item[]): Promise<void> {
    if (this.#unsaved === 0 || this.#unsaved * 20 < this.#files.size) return
    const all = [...kept, ...foldersIn(kept).flatMap(({ items }) => items)]
    const small = all.filter((item) => item.kind === 'file' && !isLargeItem(item))
    const present = new Set(small.map(({ path }) => path))
    for (const path of this.#files.keys()) if (!present.has(path)) this.#files.delete(path)
    const objects = [tree, ...large.map(([, , version]) => version)]
    await writeWhole(this.#objectStore.folder, 'leftovers.json', JSON.stringify({ objects, files: [...this.#files] }))
    this.#unsaved = 0
  }
}

const foldersIn = (items: Item[]): FolderItem[] =>
  items.flatMap((item) => (item.kind === 'folder' ? [item, ...foldersIn(item.items)] : []))
