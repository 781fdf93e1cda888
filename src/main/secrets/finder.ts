import { closeSync, constants, openSync, readdirSync, readFileSync, type Stats } from 'node:fs'
import path from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { isCache } from '../changes/snapshots/generated.ts'
import { Watcher } from '../changes/snapshots/watcher.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { statOf } from '../system/disk.ts'
import { kindOf, mayBeKey } from './sources.ts'

/** The nearest come first. */
const MOST_FOLDERS = 20_000
const LARGEST_KEY = 16 * 1024
/** File times are coarse, so what is younger than this may change again without showing it. */
const SETTLING_MS = 1000
const SLICE_MS = 8
/** A watch makes asking about an unchanged folder free, so it outlasts the pause between two turns. */
const WATCHED_MS = 10 * 60_000
const PACKAGES = /(^|\/)(site-packages|bower_components|Pods|\.pnpm-store|\.terraform)$/

/** Equal stamps mean that nothing changed. NaN equals nothing. */
export const stampOf = ({ ctimeMs }: Stats): number => (Math.abs(Date.now() - ctimeMs) < SETTLING_MS ? NaN : ctimeMs)

export const gitConfigOf = (repository: string): string =>
  path.join(sharedGitFolderOf(repository) ?? path.join(repository, '.git'), 'config')

/** Thousands of small files are looked at, which takes ten times as long by promises. */
function mayHoldKey(file: string, changedSince: number): boolean {
  const stats = statOf(file)
  if (!stats?.isFile() || stats.size > LARGEST_KEY || stats.ctimeMs < changedSince) return false
  // The command that made it may be about to fill it.
  if (stats.size === 0) return Date.now() - stats.ctimeMs < 60_000
  try {
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
    try {
      return readFileSync(descriptor).includes('PRIVATE KEY')
    } finally {
      closeSync(descriptor)
    }
  } catch {
    return false
  }
}

interface Listing {
  stamp: number
  listedAt: number
  folders: string[]
}

/** Keeps the list of a folder's files that may hold secrets. It lists again only the folders that changed. */
export class SourceFinder {
  readonly #root: string
  readonly #warrantHome: string
  readonly #inTurn = pLimit(1)
  /** Both go by folder, relative and with forward slashes. */
  readonly #listings = new Map<string, Listing>()
  readonly #sources = new Map<string, string[]>()
  #watcher: Watcher | null = null
  #idle: NodeJS.Timeout | undefined

  constructor(root: string, warrantHome: string) {
    this.#root = root
    this.#warrantHome = warrantHome
  }

  stopWatching(): void {
    clearTimeout(this.#idle)
    this.#watcher?.close()
    this.#watcher = null
  }

  /** Absolute paths, as of some moment after the call. */
  sources(): Promise<string[]> {
    clearTimeout(this.#idle)
    this.#idle = setTimeout(() => this.stopWatching(), WATCHED_MS).unref()
    return this.#inTurn(async () => {
      if (process.platform === 'linux') this.#watcher ??= new Watcher(this.#root, this.#warrantHome, () => {})
      if ((await this.#watcher?.changed()) !== 'none') await this.#walk()
      return [...this.#sources.values()].flat()
    })
  }

  async #walk(): Promise<void> {
    const watcher = this.#watcher
    await watcher?.prepare(false, () => Promise.resolve([]))
    const queue = ['']
    let pause = performance.now() + SLICE_MS
    for (const folder of queue) {
      if (watcher?.isSteady(folder)) continue
      watcher?.enterWhole(folder)
      queue.push(...this.#foldersIn(folder).slice(0, MOST_FOLDERS - queue.length))
      if (performance.now() < pause) continue
      await nextTurn()
      pause = performance.now() + SLICE_MS
    }
  }

  /** Records the folder's sources on the way. */
  #foldersIn(folder: string): string[] {
    const absolute = path.join(this.#root, folder)
    const stats = statOf(absolute)
    if (!stats?.isDirectory() || absolute === this.#warrantHome) return []
    const before = this.#listings.get(folder)
    if (before?.stamp === stats.ctimeMs) return before.folders

    const listing: Listing = { stamp: stampOf(stats), listedAt: Date.now(), folders: [] }
    const since = (before?.listedAt ?? 0) - SETTLING_MS
    const known = new Set(this.#sources.get(folder))
    const sources: string[] = []
    try {
      for (const entry of readdirSync(absolute, { withFileTypes: true })) {
        const name = folder === '' ? entry.name : `${folder}/${entry.name}`
        const file = `${absolute}${path.sep}${entry.name}`
        if (entry.name === '.git') sources.push(gitConfigOf(absolute))
        else if (entry.isDirectory()) {
          if (!isCache(`${name}/`) && !PACKAGES.test(name)) listing.folders.push(name)
        } else if (known.has(file) || kindOf(name) || (mayBeKey(entry.name) && mayHoldKey(file, since)))
          sources.push(file)
      }
    } catch {
      // What Warrant may not list, a command may not either.
    }
    this.#listings.set(folder, listing)
    if (sources.length > 0) this.#sources.set(folder, sources)
    else this.#sources.delete(folder)
    return listing.folders
  }
}
