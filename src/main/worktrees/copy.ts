import { existsSync } from 'node:fs'
import { lstat, readlink, stat, symlink, writeFile } from 'node:fs/promises'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { formatSize } from '../../shared/limits.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { fields, terminated } from '../git/formats.ts'
import { ignoredAmong } from '../git/status.ts'
import { foldersAbove, inBatches, isPlainPath, nullIfMissing } from '../system/disk.ts'
import { realPathOf, withPinnedPath } from '../system/real-path.ts'
import type { Checkout } from './checkout.ts'
import { copyOfIndex, setEntries } from './files.ts'
import { copyFile, makeFolders, textIn, writeInto } from './kept.ts'
import { withWorktree } from './open.ts'
import { ignoredIn } from './unsaved.ts'
import { goneMessage, isPresent } from './work.ts'
import type { WorktreeGit } from './worktree-git.ts'

const most = { bytes: 200 * 1024 * 1024, files: 10_000 }

/**
 * `missed` has the patterns that matched nothing and the files that could not be copied. A file that the worktree
 * does not ignore is one of those, since it would be committed as the thread's. One that it has already stays.
 */
export async function copyIgnored(checkout: Checkout, worktree: Worktree, patterns: string[]) {
  if (patterns.length === 0) return { copied: [], missed: [] }
  if (patterns.some((pattern) => /[\n\0]/.test(pattern))) throw new Refusal('A pattern to copy must be one line.')
  return withWorktree(checkout, worktree, async (git) => {
    const to = worktree.path
    if (!(await isPresent(git))) throw new Refusal(goneMessage(worktree))
    const { top: from, gitFolder } = git.repository
    const list = git.scratch.freePath()
    await writeFile(list, terminated(patterns.map(asPattern), '\n'))
    const index = await copyOfIndex(git, from, gitFolder)
    const found = fields(await index.git(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]))
    await refuseIfTooMuch(from, found)

    const missed = await unmatched(git, patterns, found)
    const free: string[] = []
    for (const path of found) {
      const file = join(to, path)
      if (path.endsWith('/') || (await realPathOf(dirname(file))) !== dirname(file)) missed.push(path)
      else if (!(await lstat(file).catch(nullIfMissing))) free.push(path)
    }
    const ignored = await ignoredAmong(git.temporaryIndex(to).git, free)
    const coming = new Set([...ignored].flatMap((path) => [path, ...foldersAbove(path)]))
    const copied: string[] = []
    for (const path of free) {
      const done = ignored.has(path) && (await copyOne(from, to, path, coming).catch(() => false))
      ;(done ? copied : missed).push(path)
    }
    await keepIgnored(git)
    return { copied, missed }
  })
}

/** People write `./.env`, which git would match with nothing. */
export const asPattern = (pattern: string): string => pattern.replace(/^\.\//, '/')

async function refuseIfTooMuch(from: string, paths: string[]): Promise<void> {
  const sizeOf = async (path: string) => (await stat(join(from, path)).catch(() => null))?.size ?? 0
  const sizes = paths.length > most.files ? [Infinity] : await inBatches(paths, sizeOf)
  if (sizes.reduce((sum, size) => sum + size, 0) <= most.bytes) return
  throw new Refusal(
    `The files to copy into a worktree are more than ${most.files} or ${formatSize(most.bytes)}, so none was copied. Name fewer, and let the set-up command install the rest.`,
  )
}

async function unmatched(git: WorktreeGit, patterns: string[], found: string[]): Promise<string[]> {
  const doubtful = patterns.filter((pattern) => !/^[!#]/.test(pattern) && !found.includes(pattern))
  if (found.length === 0 || doubtful.length === 0) return doubtful
  // Git matches patterns against an index's names alone, so any blob will do.
  const blob = '1'.repeat(git.repository.objectFormat === 'sha256' ? 64 : 40)
  const temporaryIndex = git.temporaryIndex(git.repository.top)
  const entries = found.map((path) => ({ mode: '100644', blob, path: path.replace(/\/$/, '/_') }))
  await setEntries(temporaryIndex, entries)
  const missed: string[] = []
  for (const pattern of doubtful) {
    const matches = await temporaryIndex.git(['ls-files', '--cached', '--ignored', `--exclude=${asPattern(pattern)}`])
    if (matches.length === 0) missed.push(pattern)
  }
  return missed
}

/** A link stays one if what it leads to is in the worktree too. Otherwise that file is copied, if it is inside. */
async function copyOne(from: string, to: string, path: string, coming: Set<string>): Promise<boolean> {
  const source = await realPathOf(join(from, path))
  const inside = relative(from, source).replaceAll(sep, '/')
  if (isAbsolute(inside) || !isPlainPath(inside)) return false
  await makeFolders(to, path, from)
  if (inside !== path) {
    const target = await withPinnedPath(join(from, path), (pinned) => readlink(pinned))
    if (!isAbsolute(target) && (coming.has(inside) || (await lstat(join(to, inside)).catch(nullIfMissing)))) {
      await withPinnedPath(join(to, path), (pinned) => symlink(target, pinned))
      return true
    }
  }
  await copyFile(source, join(to, path))
  return true
}

/**
 * Names the worktree's copies of the user's ignored files in its own exclude file. So a thread that rewrites
 * `.gitignore`, or checks out an older one, does not turn their `.env` into work of its own.
 */
export async function keepIgnored(git: WorktreeGit): Promise<void> {
  const { top, gitFolder } = git.own
  const temporaryIndex = await copyOfIndex(git, top, gitFolder)
  const { others } = await ignoredIn({ temporaryIndex, excluding: ['--exclude-standard'] })
  await exclude(
    gitFolder,
    others.filter((path) => existsSync(join(git.lender.top, path))),
  )
}

export async function exclude(gitFolder: string, paths: string[]): Promise<void> {
  const present = await textIn(join(gitFolder, 'info', 'exclude'))
  const lines = new Set(present.split('\n'))
  const added = paths
    .filter((path) => !path.includes('\n'))
    .map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`)
    .filter((line) => !lines.has(line))
  if (added.length > 0) await writeInto(gitFolder, 'info/exclude', terminated([present, ...added], '\n'))
}
