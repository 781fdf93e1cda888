import { accessSync, constants, lstatSync, type Stats } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { limits } from '../../../shared/limits.ts'
import { rawPaths } from '../../system/raw-paths.ts'
import { isMissing } from '../../system/real-path.ts'
import { isRebuilt } from './rebuilt.ts'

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
  readonly #root: string
  readonly #warrantHome: string
  readonly #folders = new Map<string, Item>()
  #looked = 0

  /** `warrantHome` is where Warrant's own data is, relative to the root. */
  constructor(root: string, warrantHome: string) {
    this.#root = root
    this.#warrantHome = warrantHome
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
    const nothing = { path, bytes: 0, files: 0, changedAt: 0 }
    try {
      const stats = lstatSync(join(this.#root, path))
      const isFolder = stats.isDirectory()
      const isSpecial = !isFolder && !stats.isFile() && !stats.isSymbolicLink()
      if (isSpecial || path === this.#warrantHome || (ignored && isRebuilt(this.#root, path, isFolder)))
        return { ...nothing, kind: 'needless' }
      if (isFolder) {
        const item = await this.#list(path, stats, ignored, watch)
        this.#folders.set(path, item)
        return item
      }
      const isOwn = stats.uid === process.geteuid?.() && stats.mode & 0o400
      if (stats.isFile() && !isOwn) accessSync(join(this.#root, path), constants.R_OK)
      return { kind: 'file', path, stats, bytes: stats.size, files: 1, changedAt: stats.mtimeMs }
    } catch (error) {
      if (rawPaths(join(this.#root, path)).length > 0) return { ...nothing, kind: 'misnamed' }
      return isMissing(error) ? null : { ...nothing, kind: 'unreadable' }
    }
  }

  async #list(path: string, { mode }: Stats, ignored: boolean, watch: FolderWatch | null): Promise<Item> {
    watch?.enterWhole(path)
    const names = await readdir(join(this.#root, path))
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
