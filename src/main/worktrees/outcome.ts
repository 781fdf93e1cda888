// What a landing or a catch-up tells its journal, so that a later process can finish it.
import { rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as z from 'zod'
import { ThreadId } from '../../shared/ids.ts'
import { Worktree } from '../../shared/worktrees.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { branchRef } from '../git/formats.ts'
import { lookingAt } from '../git/repository.ts'
import { tryGit } from '../git/run.ts'
import type { Journal } from '../journal/journal.ts'
import { type Checkout, repositoryAt } from './checkout.ts'
import { treeOf } from './commits.ts'
import { textIn } from './kept.ts'
import type { State } from './state.ts'
import type { WorktreeGit } from './worktree-git.ts'

/** What a write of several files for a thread goes through. */
export interface Writer {
  threadId: ThreadId
  journal: Journal
  snapshotRepositories: SnapshotRepositories
}

export const Landed = z.object({
  /** The commit that the target branch has moved to. Null for changes that stay uncommitted. */
  revision: z.string().nullable(),
  paths: z.array(z.string()),
})
export type Landed = z.infer<typeof Landed>

export const Outcome = z.object({
  threadId: ThreadId,
  at: z.number(),
  worktree: Worktree,
  landed: Landed.nullable(),
  /** Changes that are not the thread's came into its files. */
  tookIn: z.boolean(),
})
export type Outcome = z.infer<typeof Outcome>

/** A worktree's record in the store, for this state. */
export async function recordOf(git: WorktreeGit, worktree: Worktree, { upstream, base, tainted }: State) {
  return { ...worktree, base: upstream, carries: tainted || base !== (await treeOf(git, upstream)) }
}

/** The last step of the journal. Without an `act`, the write stands once this is recorded. */
export async function decide<Result extends Omit<Outcome, 'threadId' | 'at'>>(
  { threadId, journal }: Writer,
  result: Result,
  act = async () => {},
) {
  const outcome = { ...result, threadId, at: Date.now() }
  await journal.decide(outcome, act)
  return outcome
}

/** A git that outlived Warrant has moved its branch after this long. */
const SETTLED_MS = 1000

/** Whether the branch moved. The locks of a git that was killed while it moved the branch are removed. */
export async function hasHappened(checkout: Checkout, { worktree, landed, at }: Outcome): Promise<boolean> {
  if (!landed?.revision) return true
  const { top, gitFolder, commonFolder } = await repositoryAt(checkout)
  const ref = branchRef(worktree.target ?? '')
  await sleep(Math.min(SETTLED_MS, Math.max(0, at + SETTLED_MS - Date.now())))
  for (const lock of [join(commonFolder, `${ref}.lock`), join(gitFolder, 'HEAD.lock')]) {
    const made = (await stat(lock).catch(() => null))?.mtimeMs ?? Infinity
    if (Math.abs(made - at) < 10 * SETTLED_MS && landed.revision.startsWith(await textIn(lock))) await rm(lock)
  }
  return (await tryGit(['merge-base', '--is-ancestor', landed.revision, ref], lookingAt(top, checkout.env))).code === 0
}
