import { constants, type Stats } from 'node:fs'
import { access, lstat, readdir } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { codeOf, Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import { foldersAbove, inBatches, isPlainPath } from '../../system/disk.ts'
import { rawPaths } from '../../system/raw-paths.ts'
import { isMissing } from '../../system/real-path.ts'
import type { IgnorePatterns } from './ignore-patterns.ts'
import type { ObjectStore } from './object-store.ts'

/** A folder that has snapshots. */
export interface Scanned {
  root: string
  /** Where Warrant's own data is, relative to the root. */
  ownData: string
  objectStore: ObjectStore
  rules: IgnorePatterns
}

/** Sorts the paths that the index does not vouch for into those to capture and those to leave out. */
export class PathSorter {
  readonly files = new Map<string, Stats>()
  readonly oversized = new Map<string, Stats>()
  /** Files and whole folders that are there, but ignored or unreadable. */
  readonly hidden = new Set<string>()
  /** Those of `hidden` that git ignores. */
  readonly ignored = new Set<string>()
  /** Ignored, but tracked or included. */
  readonly forced = new Set<string>()
  readonly modes: [string, number][] = []
  readonly nested: Set<string>
  readonly #folder: Scanned
  readonly #included: ReadonlySet<string>
  readonly #enter: (folder: string) => void
  readonly #tracked = new Map<string, Set<string>>()

  /** `included` is captured even if ignored, and `nested` are repositories. `enter` is called before a folder is listed. */
  constructor(folder: Scanned, included: ReadonlySet<string>, nested: string[], enter: (folder: string) => void) {
    this.#folder = folder
    this.#included = included
    this.nested = new Set(nested)
    this.#enter = enter
  }

  ignore(path: string): void {
    this.files.delete(path)
    this.hidden.add(path)
    this.ignored.add(path)
  }

  async isForced(path: string): Promise<boolean> {
    return this.#included.has(path) || this.isTracked(path)
  }

  async isTracked(path: string): Promise<boolean> {
    for (const folder of ['', ...[...foldersAbove(path), path].filter((above) => this.nested.has(above))]) {
      const tracked = this.#tracked.get(folder) ?? (await this.#folder.rules.trackedIn(folder))
      this.#tracked.set(folder, tracked)
      if (tracked.has(path)) return true
    }
    return false
  }

  /** Goes through paths that are new to the index, and all below them, with one process for each depth. */
  async explore(paths: string[], room: number): Promise<void> {
    for (let level = paths; level.length > 0;) {
      const ignored = await this.#folder.rules.ignoredAmong(level)
      const wanted: string[] = []
      for (const path of level) {
        if (ignored.has(path) && (await this.isForced(path))) this.forced.add(path)
        if (ignored.has(path) && !this.forced.has(path)) this.ignored.add(path)
        if (path === this.#folder.ownData || this.ignored.has(path)) this.hidden.add(path)
        else wanted.push(path)
      }
      const below = await inBatches(wanted, async (path) => {
        if (this.files.size > room) throw new TooManyFiles()
        return this.examine(path)
      })
      level = below.flat()
    }
  }

  /** Returns what is in it, if it is a folder. */
  async examine(path: string): Promise<string[]> {
    const absolute = join(this.#folder.root, path)
    try {
      const stats = await lstat(absolute)
      if (!stats.isSymbolicLink()) this.modes.push([path, stats.mode])
      if (!gitAccepts(path, stats)) this.hidden.add(path)
      else if (stats.isDirectory()) return await this.#list(path)
      else if (stats.isSymbolicLink()) this.files.set(path, stats)
      else if (!stats.isFile()) this.hidden.add(path)
      else if (stats.size > limits.snapshotFile) this.oversized.set(path, stats)
      else {
        if (stats.uid !== process.geteuid?.() || !(stats.mode & 0o400)) await access(absolute, constants.R_OK)
        this.files.set(path, stats)
      }
    } catch (error) {
      const isThere = ['EACCES', 'EPERM', 'ENAMETOOLONG'].includes(codeOf(error) ?? '') || rawPaths(absolute).length > 0
      if (isThere) this.hidden.add(path)
      else if (!isMissing(error)) throw error
    }
    return []
  }

  async #list(folder: string): Promise<string[]> {
    this.#enter(folder)
    const names = await readdir(join(this.#folder.root, folder))
    if (names.includes('.git')) this.nested.add(folder)
    return names.filter((name) => name !== '.git').map((name) => `${folder}/${name}`)
  }
}

const gitAccepts = (path: string, stats: Stats): boolean =>
  isPlainPath(path) && !(stats.isSymbolicLink() && posix.basename(path).toLowerCase() === '.gitmodules')

export class TooManyFiles extends Refusal {
  constructor() {
    const most = limits.snapshotFiles.toLocaleString('en')
    super(`It holds more than ${most} files. List generated folders in a .gitignore, or open a smaller folder.`)
  }
}
