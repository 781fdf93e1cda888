import { lstatSync, type BigIntStats } from 'node:fs'
import fs from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Refusal } from '../../../shared/errors.ts'
import { attempt } from '../../system/attempt.ts'
import { foldersAbove } from '../../system/disk.ts'
import type { ViewFile, ViewOrder } from './view.ts'

/** Older than any file, so that even a disk that seldom records a reading records the first. */
const NEVER_READ = new Date(1000)
/** The kernel stamps files by a clock that is up to a tick behind. */
const TICK_MS = 10

const exactStatOf = (file: string) => attempt(() => lstatSync(file, { bigint: true }))

const versionOf = (stats: BigIntStats | undefined): string =>
  // An overlay records a removal with a device.
  !stats || stats.isCharacterDevice() || stats.isDirectory()
    ? 'absent'
    : `${stats.ino} ${stats.birthtimeNs} ${stats.mtimeNs} ${stats.size}`

/** Touching a folder makes it the overlay's own, so that it stays one even if the project's becomes a link. */
async function holdFolder(folder: string): Promise<boolean> {
  if (!exactStatOf(folder)?.isDirectory()) return false
  await fs.lutimes(folder, new Date(), new Date())
  return exactStatOf(folder)?.isDirectory() ?? false
}

async function clear(file: string): Promise<void> {
  if (!(await holdFolder(file))) return exactStatOf(file) ? fs.unlink(file) : undefined
  for (const name of await fs.readdir(file)) await clear(join(file, name))
  await fs.rmdir(file)
}

/** Returns the latest time at which one of the removed files was modified. */
async function removeAll(root: string, files: ViewFile[], signal: AbortSignal): Promise<number> {
  const held = new Set<string>()
  const emptied = new Set<string>()
  let newest = 0
  async function reaches(path: string): Promise<boolean> {
    for (const folder of foldersAbove(path)) {
      if (!held.has(folder) && !(await holdFolder(join(root, folder)))) return false
      held.add(folder)
    }
    return true
  }
  // Deepest first, so that nothing is looked for in a folder that has gone.
  for (const { path, content } of files.toSorted((a, b) => b.path.length - a.path.length)) {
    signal.throwIfAborted()
    const stats = (await reaches(path)) && exactStatOf(join(root, path))
    // That a file is absent says nothing against a folder of its name.
    if (!stats || (!content && stats.isDirectory())) continue
    newest = Math.max(newest, Number(stats.mtimeMs))
    await clear(join(root, path))
    if (!content) for (const folder of foldersAbove(path)) emptied.add(folder)
  }
  for (const folder of [...emptied].toSorted((a, b) => b.length - a.length)) {
    const names = await fs.readdir(join(root, folder)).catch(() => null)
    // Python would import a folder that holds only its bytecode as a package.
    if (names?.every((name) => name === '__pycache__')) await clear(join(root, folder))
  }
  return newest
}

/** Python, and the make of macOS, tell one version of a file from the next by the whole second. */
async function secondAfter(time: number, signal: AbortSignal): Promise<void> {
  const wait = 1000 - (time % 1000) + time - Date.now()
  if (wait > -TICK_MS && wait <= 1000) await sleep(wait + TICK_MS, undefined, { signal })
}

/**
 * `root` leads to the view's files, and `written` to where they are kept. The new files are dated later than `after`
 * and than those that they replace, but never in the future, which some builds refuse.
 */
export async function putInPlace({ files, signal }: ViewOrder, root: string, written: string, after: number) {
  await secondAfter(Math.max(after, await removeAll(root, files, signal)), signal)
  const present = new Set(files.flatMap(({ path, content }) => (content ? path : [])))
  const now = new Date()
  for (const { path, content } of files) {
    if (!content) continue
    signal.throwIfAborted()
    for (const folder of foldersAbove(path)) {
      if (present.has(folder)) throw new Refusal(`${folder} cannot be both a file and a folder.`)
      if (await holdFolder(join(root, folder))) continue
      await clear(join(root, folder))
      await fs.mkdir(join(root, folder))
    }
    const file = join(root, path)
    if (content.mode === 'link') await fs.symlink(content.bytes, file)
    else await fs.writeFile(file, content.bytes, { flag: 'wx', mode: content.mode === 'executable' ? 0o755 : 0o644 })
    await fs.lutimes(file, NEVER_READ, now)
  }

  const tells = await tellsReading(root, written)
  const statsOf = (path: string) => exactStatOf(join(written, path))
  const versions = new Map(files.map(({ path }) => [path, versionOf(statsOf(path))]))
  return {
    wasRewritten: (path: string) => versions.has(path) && versions.get(path) !== versionOf(statsOf(path)),
    wasRead(path: string) {
      const [stats, version] = [statsOf(path), versions.get(path)]
      return tells && stats && version !== 'absent' && version === versionOf(stats) ? stats.atime > NEVER_READ : null
    },
  }
}

async function tellsReading(root: string, written: string): Promise<boolean> {
  const name = `.warrant-${crypto.randomUUID()}`
  await fs.writeFile(join(root, name), 'trial', { flag: 'wx' })
  await fs.utimes(join(root, name), NEVER_READ, new Date())
  await fs.readFile(join(root, name))
  const { atime } = await fs.stat(join(written, name))
  await fs.unlink(join(root, name))
  return atime > NEVER_READ
}
