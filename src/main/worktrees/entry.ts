import { existsSync } from 'node:fs'
import { lstat, readdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { readRealFile, realPathOf, removeReal } from '../access/real-path.ts'
import { inBatches, nullIfMissing } from '../changes/snapshots/disk.ts'
import type { ScratchGit } from './scratch-git.ts'

/** A linked worktree's folder, and its entry under `.git/worktrees`. */
export interface Linked {
  top: string
  entry: string
}

/** A file of this name in an entry tells Warrant's worktrees from the user's. */
export const mark = 'warrant'

const unfinished = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
}

/** Empty unless it is a small regular file. */
export const textIn = (file: string): Promise<string> =>
  readRealFile(file, 65_536).then(
    (bytes) => bytes.toString().trim(),
    () => '',
  )

export async function entriesOf({ repository }: ScratchGit): Promise<string[]> {
  const list = join(repository.commonFolder, 'worktrees')
  return ((await readdir(list).catch(nullIfMissing)) ?? []).map((name) => join(list, name))
}

/** Asks the repository, not the folder, whose `.git` the agent may have rewritten. */
export async function entryFor(git: ScratchGit, top: string): Promise<string | null> {
  const found = await inBatches(await entriesOf(git), async (entry) =>
    resolve(entry, await textIn(join(entry, 'gitdir'))) === join(top, '.git') ? [entry] : [],
  )
  return found.flat()[0] ?? null
}

/** The entry that a deleted folder left behind. */
export async function leftEntry(git: ScratchGit, path: string): Promise<string | null> {
  const entry = await entryFor(git, await realPathOf(path))
  return entry && (await isWarrants(git, entry)) ? entry : null
}

const isWarrants = async ({ repository }: ScratchGit, entry: string): Promise<boolean> =>
  existsSync(join(entry, mark)) && resolve(entry, await textIn(join(entry, 'commondir'))) === repository.commonFolder

/** Null when the folder is gone. Anything there but the worktree that Warrant made is refused. */
export async function linkedAt(git: ScratchGit, path: string): Promise<Linked | null> {
  const stats = await lstat(path).catch(nullIfMissing)
  if (!stats) return null
  const top = await realPathOf(path)
  const entry = stats.isDirectory() ? await entryFor(git, top) : null
  if (!entry || !(await isWarrants(git, entry))) {
    throw new Refusal(`${path} is not the worktree that Warrant made, so it is left as it is.`)
  }
  const pointer = /^gitdir: (.+)$/s.exec(await textIn(join(top, '.git')))?.[1] ?? ''
  if (resolve(top, pointer) !== entry) {
    throw new Refusal(`${join(top, '.git')} no longer leads to its repository. It should read "gitdir: ${entry}".`)
  }
  return { top, entry }
}

/** The name of what git has half done in a checkout. */
export const unfinishedIn = (gitFolder: string): string | null =>
  Object.entries(unfinished).find(([name]) => existsSync(join(gitFolder, name)))?.[1] ?? null

export async function clearUnfinished(entry: string): Promise<void> {
  for (const name of [...Object.keys(unfinished), 'MERGE_MSG', 'MERGE_MODE', 'REBASE_HEAD']) {
    await removeReal(join(entry, name))
  }
}
