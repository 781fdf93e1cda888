import { closeSync, constants, openSync, readdirSync, readFileSync, type Stats } from 'node:fs'
import path from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { isCache } from '../changes/snapshots/generated.ts'
import { Watcher } from '../changes/snapshots/watcher.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { attempt } from '../system/attempt.ts'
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

/** Equal times mean that nothing changed. NaN equals nothing. */
export const settledTime = ({ ctimeMs }: Stats) => (Math.abs(Date.now() - ctimeMs) < SETTLING_MS ? NaN : ctimeMs)

export const gitConfigOf = (repository: string): string =>
  path.join(sharedGitFolderOf(repository) ?? path.join(repository, '.git'), 'config')

/** Thousands of small files are looked at, which takes ten times as long by promises. */
function mayHoldKey(file: string, changedSince: number): boolean {
  const stats = statOf(file)
  if (!stats?.isFile() || stats.size > LARGEST_KEY || stats.ctimeMs < changedSince) return false
  // The command that made it may be about to fill it.
  if (stats.size === 0) return Date.now() - stats.ctimeMs < 60_000
  const descriptor = attempt(() => openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK))
  if (descriptor === undefined) return false
  const bytes = attempt(() => readFileSync(descriptor))
  closeSync(descriptor)
  return bytes?.includes('PRIVATE KEY') ?? false
}

/** Keeps the list of a folder's files that may hold secrets. It lists again only the folders that changed. */
export function sourceFinder(root: string, warrantHome: string) {
  const oneAtATime = pLimit(1)
  /** Both go by folder, relative and with forward slashes. */
  const listings = new Map<string, { changedAt: number; listedAt: number; folders: string[] }>()
  const found = new Map<string, string[]>()
  let watcher: Watcher | null = null
  let idle: NodeJS.Timeout | undefined

  function stopWatching(): void {
    clearTimeout(idle)
    watcher?.close()
    watcher = null
  }

  /** Records the folder's sources on the way. */
  function foldersIn(folder: string): string[] {
    const absolute = path.join(root, folder)
    const stats = statOf(absolute)
    if (!stats?.isDirectory() || absolute === warrantHome) return []
    const before = listings.get(folder)
    if (before?.changedAt === stats.ctimeMs) return before.folders

    const [folders, files]: [string[], string[]] = [[], []]
    listings.set(folder, { changedAt: settledTime(stats), listedAt: Date.now(), folders })
    const since = (before?.listedAt ?? 0) - SETTLING_MS
    const known = new Set(found.get(folder))
    // What Warrant may not list, a command may not either.
    for (const entry of attempt(() => readdirSync(absolute, { withFileTypes: true })) ?? []) {
      const name = folder === '' ? entry.name : `${folder}/${entry.name}`
      const file = `${absolute}${path.sep}${entry.name}`
      if (entry.name === '.git') files.push(gitConfigOf(absolute))
      else if (entry.isDirectory()) {
        if (!isCache(`${name}/`) && !PACKAGES.test(name)) folders.push(name)
      } else if (known.has(file) || kindOf(name) || (mayBeKey(entry.name) && mayHoldKey(file, since))) files.push(file)
    }
    if (files.length > 0) found.set(folder, files)
    else found.delete(folder)
    return folders
  }

  async function walk(watch: Watcher | null): Promise<void> {
    await watch?.prepare(false, () => Promise.resolve([]))
    const queue = ['']
    let pause = performance.now() + SLICE_MS
    for (const folder of queue) {
      if (watch?.isSteady(folder)) continue
      watch?.enterWhole(folder)
      queue.push(...foldersIn(folder).slice(0, MOST_FOLDERS - queue.length))
      if (performance.now() < pause) continue
      await nextTurn()
      pause = performance.now() + SLICE_MS
    }
  }

  /** Absolute paths, as of some moment after the call. */
  function sources(): Promise<string[]> {
    clearTimeout(idle)
    idle = setTimeout(stopWatching, WATCHED_MS).unref()
    return oneAtATime(async () => {
      if (process.platform === 'linux') watcher ??= new Watcher(root, warrantHome, () => {})
      if ((await watcher?.changed()) !== 'none') await walk(watcher)
      return [...found.values()].flat()
    })
  }

  return { sources, stopWatching }
}
