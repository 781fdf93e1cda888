import { accessSync, constants, lstatSync, type Stats } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { limits } from '../../../shared/limits.ts'
import { foldersAbove } from '../../system/disk.ts'
import { rawPaths } from '../../system/raw-paths.ts'
import { isMissing } from '../../system/real-path.ts'
import { isRebuilt } from './generated.ts'
import type { Scanned } from './path-sorter.ts'

interface Size {
  path: string
  bytes: number
  files: number
  changedAt: number
}

export type FileItem = Size & { kind: 'file'; stats: Stats }
export type FolderItem = Size & { kind: 'folder'; mode: number; items: Item[]; isRepository: boolean }
export type Item =
  | FileItem
  | FolderItem
  /** Nothing is lost with it: tools make it again, it is a socket, or it is Warrant's own. */
  | (Size & { kind: 'needless' })
  /** `crowded` is a folder with too many files to look at them all. A `misnamed` path is not UTF-8. */
  | (Size & { kind: 'unreadable' | 'crowded' | 'misnamed' })

export interface FolderWatch {
  /** Call before a folder is listed. */
  enterWhole(folder: string): void
  /** Whether nothing in or below a folder has changed since it was entered. */
  isSteady(folder: string): boolean
}

/** Measures paths that git's index leaves out. A folder is listed again only if something in it has changed. */
export class Inventory {
  readonly #scanned: Scanned
  readonly #folders = new Map<string, Item>()
  #looked = 0

  constructor(scanned: Scanned) {
    this.#scanned = scanned
  }

  forget(): void {
    this.#folders.clear()
  }

  /** Null if it is not there. */
  async look(path: string, ignored: boolean, watch: FolderWatch | null): Promise<Item | null> {
    const known = watch?.isSteady(path) && this.#folders.get(path)
    if (known) return known
    this.#folders.delete(path)
    if (++this.#looked % 500 === 0) await nextTurn()
    const { root, ownData } = this.#scanned
    const nothing = { path, bytes: 0, files: 0, changedAt: 0 }
    try {
      const stats = lstatSync(join(root, path))
      const isFolder = stats.isDirectory()
      const isSpecial = !isFolder && !stats.isFile() && !stats.isSymbolicLink()
      if (isSpecial || path === ownData || (ignored && isRebuilt(root, path, isFolder)))
        return { ...nothing, kind: 'needless' }
      if (isFolder) {
        const item = await this.#list(path, stats, ignored, watch)
        this.#folders.set(path, item)
        return item
      }
      const isOwn = stats.uid === process.geteuid?.() && stats.mode & 0o400
      if (stats.isFile() && !isOwn) accessSync(join(root, path), constants.R_OK)
      return { kind: 'file', path, stats, bytes: stats.size, files: 1, changedAt: stats.mtimeMs }
    } catch (error) {
      if (rawPaths(join(root, path)).length > 0) return { ...nothing, kind: 'misnamed' }
      return isMissing(error) ? null : { ...nothing, kind: 'unreadable' }
    }
  }

  async #list(path: string, { mode }: Stats, ignored: boolean, watch: FolderWatch | null): Promise<Item> {
    watch?.enterWhole(path)
    const names = await readdir(join(this.#scanned.root, path))
    const size = { path, bytes: 0, files: 0, changedAt: 0 }
    if (names.length > limits.ignoredFiles) return { ...size, kind: 'crowded' }
    const items: Item[] = []
    let crowded = 0
    for (const name of names) {
      const item = name.toLowerCase() === '.git' ? null : await this.look(`${path}/${name}`, ignored, watch)
      if (!item) continue
      items.push(item)
      size.bytes += item.bytes
      size.files += item.files
      size.changedAt = Math.max(size.changedAt, item.changedAt)
      if (item.kind === 'crowded') crowded++
      if (size.files > limits.ignoredFiles || crowded > 3) return { ...size, files: 0, bytes: 0, kind: 'crowded' }
    }
    return { ...size, kind: 'folder', mode, items, isRepository: names.includes('.git') }
  }
}

/** Each protected path is a mount in every command's sandbox. Past these, the folder that holds them is protected. */
const MOST_IN_FOLDER = 32
const MOST = 128

export interface Room {
  bytes: number
  files: number
}

export interface Choice {
  kept: (FileItem | FolderItem)[]
  unkept: Item[]
}

const wholeFolders = new WeakMap<FolderItem, boolean>()

function isWhole(item: Item): boolean {
  if (item.kind !== 'folder') return item.kind === 'file' || item.kind === 'needless'
  const whole = wholeFolders.get(item) ?? item.items.every(isWhole)
  wholeFolders.set(item, whole)
  return whole
}

/** Small things first. Of the large ones the newest, since commands are likeliest to write those. */
function byWorth(a: Item, b: Item): number {
  const bothLarge = Math.min(a.bytes, b.bytes) > limits.snapshotFile
  return bothLarge ? b.changedAt - a.changedAt : a.bytes - b.bytes
}

/** Chooses what to keep, and takes it from `room`. A folder that does not fit is kept in part, if little of it is left. */
export function choose(items: Item[], room: Room): Choice {
  const choice: Choice = { kept: [], unkept: [] }
  const unfit: Item[] = []
  for (const item of items.toSorted(byWorth)) {
    if (item.kind === 'needless') continue
    const fits = item.bytes <= room.bytes && item.files <= room.files && isWhole(item)
    if (fits && (item.kind === 'file' || item.kind === 'folder')) {
      room.bytes -= item.bytes
      room.files -= item.files
      choice.kept.push(item)
    } else unfit.push(item)
  }
  for (const item of unfit) {
    const left = { ...room }
    const part = item.kind === 'folder' ? choose(item.items, left) : null
    if (part && part.unkept.length <= MOST_IN_FOLDER) {
      Object.assign(room, left)
      choice.kept = choice.kept.concat(part.kept)
      choice.unkept.push(...part.unkept)
    } else choice.unkept.push(item)
  }
  return choice
}

/** What no snapshot holds, and so what commands may not change unasked. The path '' is the whole folder. */
export interface Unkept {
  path: string
  cause: 'large' | 'crowded' | 'unreadable' | 'misnamed'
  bytes: number
}

export function fewPaths(items: Item[]): Unkept[] {
  let all = items.map(({ path, kind, bytes }): Unkept => {
    return { path, bytes, cause: kind === 'file' || kind === 'folder' || kind === 'needless' ? 'large' : kind }
  })
  for (let depth = all.reduce((most, { path }) => Math.max(most, foldersAbove(path).length), 0); ; depth--) {
    if (all.length <= MOST || depth < 0) return all
    const byFolder = Map.groupBy(all, ({ path }) => ['', ...foldersAbove(path)][depth])
    all = [...byFolder].flatMap(([path, inside]): Unkept[] => {
      if (path === undefined || inside.length <= (depth > 1 ? MOST_IN_FOLDER : 3)) return inside
      return [{ path, cause: 'large', bytes: inside.reduce((sum, { bytes }) => sum + bytes, 0) }]
    })
  }
}
