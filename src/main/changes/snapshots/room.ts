import { limits } from '../../../shared/limits.ts'
import { foldersAbove } from '../../system/disk.ts'
import type { FileItem, FolderItem, Item } from './inventory.ts'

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
