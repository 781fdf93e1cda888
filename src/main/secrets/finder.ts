import { closeSync, constants, lstatSync, openSync, readdirSync, readFileSync, type Stats } from 'node:fs'
import path from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { isCache } from '../changes/snapshots/generated.ts'
import { Watcher } from '../changes/snapshots/watcher.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { kindOf, mayBeKey } from './sources.ts'

/** The nearest come first. */
const MOST_FOLDERS = 20_000
const LARGEST_KEY = 16 * 1024
/** File times are coarse, so what is younger than this may change again without showing it. */
const SETTLING_MS = 1000
const SLICE_MS = 8
const PACKAGES = /(^|\/)(site-packages|bower_components|Pods|\.pnpm-store|\.terraform)$/

export function statsOf(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

/** Equal stamps mean that nothing changed. NaN equals nothing. */
export const stampOf = ({ ctimeMs }: Stats): number => (Math.abs(Date.now() - ctimeMs) < SETTLING_MS ? NaN : ctimeMs)

/** Thousands of small files are looked at, which takes ten times as long by promises. */
function mayHoldKey(file: string, changedSince: number): boolean {
  const stats = statsOf(file)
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
  sources: string[]
}

/** Keeps the list of a folder's files that may hold secrets. It lists again only the folders that changed. */
export class SourceFinder {
  readonly #root: string
  readonly #home: string
  readonly #inTurn = pLimit(1)
  /** Paths are relative, with forward slashes. */
  #listings = new Map<string, Listing>()
  #sources: string[] = []
  #watcher: Watcher | null = null
  #watching = 0

  constructor(root: string, home: string) {
    this.#root = root
    this.#home = home
  }

  /** Until the returned function is called, asking about an unchanged folder is free. */
  watch(): () => void {
    this.#watching++
    if (process.platform === 'linux') this.#watcher ??= new Watcher(this.#root, this.#home, () => {})
    return () => {
      if (--this.#watching > 0) return
      this.#watcher?.close()
      this.#watcher = null
    }
  }

  /** Absolute paths, as of some moment after the call. */
  sources(): Promise<string[]> {
    return this.#inTurn(async () => {
      if ((await this.#watcher?.changed()) !== 'none') await this.#walk()
      return this.#sources
    })
  }

  async #walk(): Promise<void> {
    const watcher = this.#watcher
    await watcher?.prepare(false, () => Promise.resolve([]))
    const listings = new Map<string, Listing>()
    const queue = ['']
    let pause = performance.now() + SLICE_MS
    for (const folder of queue) {
      let listing = watcher?.isSteady(folder) ? this.#listings.get(folder) : undefined
      if (!listing) {
        watcher?.enterWhole(folder)
        listing = this.#list(folder)
      }
      if (!listing) continue
      listings.set(folder, listing)
      queue.push(...listing.folders.slice(0, MOST_FOLDERS - queue.length))
      if (performance.now() < pause) continue
      await nextTurn()
      pause = performance.now() + SLICE_MS
    }
    this.#listings = listings
    this.#sources = [...listings.values()].flatMap(({ sources }) =>
      sources.map((file) => path.resolve(this.#root, file)),
    )
  }

  #list(folder: string): Listing | undefined {
    const absolute = folder === '' ? this.#root : `${this.#root}${path.sep}${folder}`
    const stats = statsOf(absolute)
    if (!stats?.isDirectory() || path.normalize(absolute) === this.#home) return undefined
    const before = this.#listings.get(folder)
    if (before?.stamp === stats.ctimeMs) return before

    const listing: Listing = { stamp: stampOf(stats), listedAt: Date.now(), folders: [], sources: [] }
    const since = (before?.listedAt ?? 0) - SETTLING_MS
    const known = new Set(before?.sources)
    try {
      for (const entry of readdirSync(absolute, { withFileTypes: true })) {
        const file = folder === '' ? entry.name : `${folder}/${entry.name}`
        if (entry.name === '.git') listing.sources.push(`${sharedGitFolderOf(absolute) ?? file}/config`)
        else if (entry.isDirectory()) {
          if (!isCache(`${file}/`) && !PACKAGES.test(file)) listing.folders.push(file)
        } else if (known.has(file) || kindOf(file)) listing.sources.push(file)
        else if (mayBeKey(entry.name) && mayHoldKey(path.join(absolute, entry.name), since)) listing.sources.push(file)
      }
    } catch {
      // What Warrant may not list, a command may not either.
    }
    return listing
  }
}
