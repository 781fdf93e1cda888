import { randomUUID } from 'node:crypto'
import { existsSync, lstatSync, type Stats, statSync } from 'node:fs'
import { lstat, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { attempt } from './attempt.ts'
import { isMissing } from './real-path.ts'

const AT_ONCE = 64

/** Maps with few enough calls in flight to leave descriptors and threads for the rest of the app. */
export async function inBatches<Item, Result>(items: Item[], each: (item: Item) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = []
  for (let at = 0; at < items.length; at += AT_ONCE) {
    results.push(...(await Promise.all(items.slice(at, at + AT_ONCE).map(each))))
  }
  return results
}

export function nullIfMissing(error: unknown): null {
  if (isMissing(error)) return null
  throw error
}

/** Of a link itself. Undefined where there is nothing, or it cannot be looked at. */
export const statOf = (file: string): Stats | undefined => attempt(() => lstatSync(file, { throwIfNoEntry: false }))

/** Stays the same when a folder is moved, and differs for a new one in its place. Null if there is none. */
export function identityOf(folder: string): string | null {
  const stats = statOf(folder)
  return stats?.isDirectory() ? [stats.dev, stats.ino, stats.birthtimeMs].join() : null
}

/** Changes whenever the file does. */
export const stampOf = ({ ino, size, mode, mtimeMs, ctimeMs }: Stats): string =>
  [ino, size, mode, mtimeMs, ctimeMs].join()

export function stampAt(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false })
    return stats ? stampOf(stats) : 'missing'
  } catch {
    return 'unreadable'
  }
}

/** The folders above a relative path, outermost first. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = []
  for (let at = path.indexOf('/'); at !== -1; at = path.indexOf('/', at + 1)) folders.push(path.slice(0, at))
  return folders
}

/** Whether a relative path is one of these, or below one. */
export const isUnderAny = (paths: ReadonlySet<string>, path: string): boolean =>
  paths.has(path) || foldersAbove(path).some((folder) => paths.has(folder))

/** Whether a relative path stays inside its folder, and out of any repository's own files. */
export const isPlainPath = (path: string): boolean =>
  path.split(process.platform === 'win32' ? /[\\/]/ : '/').every((name) => !/^(\.{0,2}|\.git)$|\0/i.test(name))

export const namesIn = async (folder: string): Promise<string[]> => (await readdir(folder).catch(nullIfMissing)) ?? []

/** A file that is cut short, as by a full disk, never gets its name and does not stay. */
export async function writeWhole(folder: string, name: string, content: Buffer | string): Promise<void> {
  const temporary = join(folder, `tmp_${randomUUID()}`)
  if (!existsSync(folder)) await mkdir(folder, { recursive: true })
  try {
    await writeFile(temporary, content)
    await rename(temporary, join(folder, name))
  } catch (error) {
    await rm(temporary, { force: true })
    throw error
  }
}

/** The space that files and folders take on the disk. A file with another name elsewhere takes none. */
export async function bytesOn(paths: string[]): Promise<number> {
  const found = await inBatches(paths, async (path) => ({ path, stats: await lstat(path).catch(nullIfMissing) }))
  let total = 0
  for (const { path, stats } of found) {
    if (stats?.isDirectory()) total += await bytesOn((await namesIn(path)).map((name) => join(path, name)))
    else if (stats?.nlink === 1) total += Math.max(stats.size, stats.blocks * 512)
  }
  return total
}

export const textIfAny = async (file: string): Promise<string> =>
  (await readFile(file, 'utf8').catch(nullIfMissing)) ?? ''
