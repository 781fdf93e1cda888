import { readFile, readlink } from 'node:fs/promises'
import { join, posix } from 'node:path'
import * as z from 'zod'
import { codeOf } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import { inBatches, stampOf, writeWhole } from '../../system/disk.ts'
import { isMissing, readRealFile, withPinnedPath } from '../../system/real-path.ts'
import { type FileItem, type FolderItem, type FolderWatch, Inventory, type Item } from './inventory.ts'
import { LargeFiles } from './large-files.ts'
import type { ObjectStore } from './object-store.ts'
import type { PrivateModes } from './private-modes.ts'
import { choose, fewPaths, type Unkept } from './room.ts'
import type { Scan } from './scanner.ts'
import type { Listing } from './snapshot.ts'
import { modeOf } from './states.ts'
import { type TreeEntry, writeTree } from './trees.ts'

/** A second change within the clock's tick would leave a file's stamp as it is. */
const TICK_MS = 20

/** Spares a new process the reading of every file. `objects` hold all that it names. */
const Memory = z.object({
  objects: z.array(z.string()),
  files: z.array(z.tuple([z.string(), z.tuple([z.string(), z.string()])])),
})

export const readMemory = (objectStore: ObjectStore): Promise<z.infer<typeof Memory>> =>
  readFile(objectStore.file('leftovers.json'), 'utf8')
    .then((text) => Memory.parse(JSON.parse(text)))
    .catch(() => ({ objects: [], files: [] }))

export interface UnindexedScan {
  /** The tree of the small files. */
  tree: string
  listing: Listing
  unkept: Unkept[]
  /** Folders whose changes are of no interest. */
  needless: string[]
  repositories: string[]
}

/** A folder's small files as a tree, and its large ones. */
interface Stored {
  entry: TreeEntry | null
  large: FileItem[]
}

const isLargeItem = ({ bytes }: FileItem): boolean => bytes > limits.ignoredFile

/** Keeps what git's index leaves out, ignored and large files, as far as there is room. It starts no process. */
export class UnindexedFiles {
  readonly large: LargeFiles
  readonly #root: string
  readonly #objectStore: ObjectStore
  readonly #modes: PrivateModes
  readonly #inventory: Inventory
  #stored = new WeakMap<FolderItem, Stored>()
  /** By path, a small file's stamp and blob. */
  #files = new Map<string, [stamp: string, blob: string]>()
  #unsaved = 0
  #seenModes: [string, number][] = []
  #epoch = ''

  constructor(root: string, warrantHome: string, objectStore: ObjectStore, modes: PrivateModes) {
    this.#root = root
    this.#objectStore = objectStore
    this.#modes = modes
    this.#inventory = new Inventory(root, warrantHome)
    this.large = new LargeFiles(root, objectStore.pieces)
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
    const tree = await writeTree(
      this.#objectStore,
      stored.flatMap(({ entry }) => entry ?? []),
    )
    const unignored = new Set(left.oversized)
    const large = await this.#follow(
      stored.flatMap((each) => each.large),
      unignored,
      unkept,
    )
    await this.#modes.record(this.#seenModes.splice(0))
    await this.#remember(tree, large, kept)

    const folders = foldersIn(items)
    const needless = [items, ...folders.map((folder) => folder.items)].flatMap((each) =>
      each.filter(({ kind }) => kind === 'needless').map(({ path }) => path),
    )
    const listing: Listing = {
      hidden: [...needless, ...unkept.filter(({ kind }) => kind !== 'file').map(({ path }) => path)].toSorted(),
      oversized: unkept
        .filter((item) => item.kind === 'file')
        .map(({ path, stats: { ino, size, mtimeMs } }): Listing['oversized'][number] => [
          path,
          [ino, size, mtimeMs].join(),
          !unignored.has(path),
        ])
        .toSorted(byPath),
      large: large.toSorted(byPath),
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

  async #storeAll(items: Item[]): Promise<Stored[]> {
    const stored = await inBatches(
      items.filter((item) => item.kind === 'file'),
      async (file): Promise<Stored> =>
        isLargeItem(file) ? { entry: null, large: [file] } : { entry: await this.#storeFile(file), large: [] },
    )
    for (const folder of items.filter((item) => item.kind === 'folder')) stored.push(await this.#storeFolder(folder))
    return stored
  }

  async #storeFolder(folder: FolderItem): Promise<Stored> {
    const known = this.#stored.get(folder)
    if (known) return known
    this.#seenModes.push([folder.path, folder.mode])
    const inside = await this.#storeAll(folder.items)
    const entries = inside.flatMap(({ entry }) => (entry ? { ...entry, path: posix.basename(entry.path) } : []))
    const id = entries.length > 0 && (await writeTree(this.#objectStore, entries))
    const stored: Stored = {
      entry: id ? { path: folder.path, mode: 'folder', id } : null,
      large: inside.flatMap(({ large }) => large),
    }
    this.#stored.set(folder, stored)
    return stored
  }

  /** Null if it has gone. Any other surprise fails the scan, which starts again. */
  async #storeFile({ path, stats }: FileItem): Promise<TreeEntry | null> {
    const [stamp, mode, file] = [stampOf(stats), modeOf(stats), join(this.#root, path)]
    const known = this.#files.get(path)
    if (known?.[0] === stamp) return { path, mode, id: known[1] }
    const isSettled = stats.ctimeMs < Date.now() - TICK_MS
    const reading =
      mode === 'link'
        ? withPinnedPath(file, (pinned) => readlink(pinned, 'buffer'))
        : readRealFile(file, limits.snapshotFile)
    const bytes = await reading.catch((error: unknown) => (isMissing(error) ? null : Promise.reject(error)))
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
    return large
  }

  /** Only once a twentieth is new, so that a step's cost follows what it changed. */
  async #remember(tree: string, large: Listing['large'], kept: Item[]): Promise<void> {
    if (this.#unsaved === 0 || this.#unsaved * 20 < this.#files.size) return
    const paths = [kept, ...foldersIn(kept).map(({ items }) => items)].flatMap((items) =>
      items.filter((item) => item.kind === 'file' && !isLargeItem(item)).map(({ path }) => path),
    )
    const present = new Set(paths)
    for (const path of this.#files.keys()) if (!present.has(path)) this.#files.delete(path)
    const objects = [tree, ...large.map(([, , version]) => version)]
    await writeWhole(this.#objectStore.folder, 'leftovers.json', JSON.stringify({ objects, files: [...this.#files] }))
    this.#unsaved = 0
  }
}

const byPath = ([one]: [string, ...unknown[]], [other]: [string, ...unknown[]]): number => (one < other ? -1 : 1)

const foldersIn = (items: Item[]): FolderItem[] =>
  items.flatMap((item) => (item.kind === 'folder' ? [item, ...foldersIn(item.items)] : []))
