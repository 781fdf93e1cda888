import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { cp, lstat, mkdir, readdir, rmdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { removeReal, renameReal, withPinnedPath } from '../access/real-path.ts'
import { fields, submoduleMode } from '../git/formats.ts'
import { foldersAbove, inBatches, nullIfMissing } from '../changes/snapshots/disk.ts'
import type { LiveWork } from './work.ts'

/** For one ignored file or folder, and for all of them. */
const most = { bytes: 10 * 1024 * 1024, files: 1000, bytesInAll: 100 * 1024 * 1024 }
/** The project's set-up makes these again. */
const installed = new Set(['node_modules', '.venv', '__pycache__'])

/** Sorts what no commit holds into what archiving keeps and what it deletes. */
export async function unsavedIn({ checkout }: LiveWork): Promise<{ kept: string[]; dropped: string[] }> {
  const { top, desk, nested } = checkout
  const asked = ['--porcelain', '-z', '--ignored=matching', '--no-renames', '--ignore-submodules=all']
  const [status, staged] = await Promise.all([desk.git(['status', ...asked]), desk.git(['ls-files', '--stage', '-z'])])
  const tracked = fields(staged).map((record) => ({ record, path: record.slice(record.indexOf('\t') + 1) }))
  const submodules = tracked.filter(({ record }) => record.startsWith(submoduleMode)).map(({ path }) => path)
  // Git does not mention a repository that was started in a folder of tracked files.
  const hidden = [...new Set(tracked.flatMap(({ path }) => foldersAbove(path)))].map((folder) => `${folder}/.git`)
  const repositories = await inBatches([...nested, ...submodules, ...hidden], async (path) =>
    (await lstat(join(top, path)).catch(nullIfMissing)) ? [path] : [],
  )

  const ignored = fields(status).flatMap((record) =>
    record.startsWith('!! ') ? record.slice(3).replace(/\/$/, '') : [],
  )
  const sized = await inBatches(ignored, async (path) => {
    if (existsSync(join(top, path, '.git'))) return { path, bytes: 0 }
    return { path, bytes: installed.has(basename(path)) ? Infinity : await sizeOf(join(top, path)) }
  })
  const kept = repositories.flat()
  const dropped: string[] = []
  let room = most.bytesInAll
  for (const { path, bytes } of sized.toSorted((a, b) => a.bytes - b.bytes || 0)) {
    if ((room -= bytes) >= 0) kept.push(path)
    else dropped.push(path)
  }
  return { kept, dropped: dropped.sort() }
}

/** Infinite past the limits, and where it cannot be read. */
async function sizeOf(start: string): Promise<number> {
  const paths = [start]
  let bytes = 0
  try {
    for (const path of paths) {
      const stats = await lstat(path)
      if (stats.isDirectory()) for (const name of await readdir(path)) paths.push(join(path, name))
      else bytes += stats.size
      if (bytes > most.bytes || paths.length > most.files) return Infinity
    }
    return bytes
  } catch {
    return Infinity
  }
}

/** Moves `path` from one folder to the same place in another. No link is followed. */
export async function moveAcross(from: string, to: string, path: string): Promise<void> {
  for (const folder of foldersAbove(path)) {
    await withPinnedPath(join(to, folder), (pinned) => mkdir(pinned)).catch((error: unknown) => {
      if (codeOf(error) !== 'EEXIST') throw error
    })
  }
  await moveInto(join(from, path), join(to, path))
}

/** Folders are joined. Where anything else is in the way, both stay, side by side. */
export async function moveInto(from: string, to: string): Promise<void> {
  const [source, present] = await Promise.all([lstat(from).catch(nullIfMissing), lstat(to).catch(nullIfMissing)])
  if (!source) return
  if (source.isDirectory() && present?.isDirectory()) {
    for (const name of await readdir(from)) await moveInto(join(from, name), join(to, name))
    return withPinnedPath(from, rmdir)
  }
  const free = present ? `${to}.kept-${randomUUID().slice(0, 8)}` : to
  try {
    await renameReal(from, free)
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error
    await cp(from, free, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, force: false })
    await removeReal(from)
  }
}
