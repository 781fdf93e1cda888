import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { dirname, join, relative, resolve, sep } from 'node:path'
import * as z from 'zod'
import { attempt } from '../system/attempt.ts'
import { statOf } from '../system/disk.ts'
import type { Repository } from './repository.ts'

/** A folder of working files, and where in its repository's git folder its HEAD and index are. */
export const Checkout = z.object({
  top: z.string(),
  /** Empty, or `worktrees/NAME`. */
  entry: z.string(),
})
export type Checkout = z.infer<typeof Checkout>

/** Empty unless it is a regular file that can be read: a FIFO would block the engine. */
const pointerIn = (file: string): string =>
  attempt(() => {
    const stats = statSync(file, { throwIfNoEntry: false })
    return stats?.isFile() && stats.size < 65_536 ? readFileSync(file, 'utf8').trim() : ''
  }) ?? ''

export type GitFolders = Pick<Repository, 'top' | 'gitFolder' | 'commonFolder'>

/** Where the `.git` in `top` leads. It runs before every command, so it starts no process. */
export function gitFoldersAt(top: string): GitFolders | null {
  const gitFolder = resolve(top, /^gitdir: (.+)/.exec(pointerIn(join(top, '.git')))?.[1] ?? '.git')
  if (!statOf(join(gitFolder, 'HEAD'))) return null
  return { top, gitFolder, commonFolder: resolve(gitFolder, pointerIn(join(gitFolder, 'commondir'))) }
}

/** With the git folder that its worktrees share. */
export function checkoutAt(top: string): (Checkout & { gitFolder: string }) | null {
  const found = gitFoldersAt(top)
  if (!found) return null
  const gitFolder = attempt(() => realpathSync.native(found.commonFolder))
  const own = attempt(() => realpathSync.native(found.gitFolder))
  if (!gitFolder || !own) return null
  const entry = relative(gitFolder, own).replaceAll(sep, '/')
  return /^(worktrees\/[^/]+)?$/.test(entry) ? { top, entry, gitFolder } : null
}

export function checkoutAround(folder: string): ReturnType<typeof checkoutAt> {
  return checkoutAt(folder) ?? (dirname(folder) === folder ? null : checkoutAround(dirname(folder)))
}

/** The git folders of a repository's linked worktrees. */
export const linkedGitFoldersOf = async (commonFolder: string): Promise<string[]> =>
  (await readdir(join(commonFolder, 'worktrees')).catch(() => [])).map((name) => join(commonFolder, 'worktrees', name))

/** What git keeps in a checkout's git folder while an operation is half done. */
const MARKERS = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['sequencer', 'cherry-pick or revert'],
  ['BISECT_LOG', 'bisect'],
] as const

type Operation = (typeof MARKERS)[number][1]

/** What git has half done in a checkout, unless it is `harmless` to the caller. */
export const unfinishedIn = (gitFolder: string, harmless: Operation[] = ['bisect']): Operation | null =>
  MARKERS.find(([name, operation]) => !harmless.includes(operation) && existsSync(join(gitFolder, name)))?.[1] ?? null
