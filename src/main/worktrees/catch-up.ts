import type { LandMethod, Worktree } from '../../shared/worktrees.ts'
import type { Checkout } from './checkout.ts'
import { isAncestor, makeCommit, pathsBetween, subjects, treeOf } from './commits.ts'
import { moveWorktree, writeTrial } from './delivery.ts'
import { checkoutFiles } from './files.ts'
import { type Destination, destinationOf } from './obstacles.ts'
import { changeWorktree, withWorktree } from './open.ts'
import { decide, recordOf, type Writer } from './outcome.ts'
import { type Merged, mergeTrees, unresolvedIn, withConflictFiles } from './three-way.ts'
import { holdsUncommitted, type LiveWork, liveWorkIn, withUncommitted } from './work.ts'
import type { WorktreeGit } from './worktree-git.ts'

/** The thread's changes on top of what they will land on. */
export interface Merge extends Merged {
  destination: Destination
  /** The tree that they land on, and the files of it that they change. */
  onto: string
  paths: string[]
  /** The conflicts are those of an earlier catch-up, and marked in the worktree already. */
  isMarked: boolean
}

export async function mergeOf(git: WorktreeGit, work: LiveWork, method: LandMethod): Promise<Merge> {
  const { base, tree } = work
  const destination = await destinationOf(git, work, method)
  const [unresolved, onto] = await Promise.all([
    unresolvedIn(git, base, tree),
    method === 'apply' ? checkoutFiles(git).then((files) => files.tree) : treeOf(git, destination.revision),
  ])
  const isMarked = unresolved.length > 0
  const merged = isMarked
    ? { tree, conflicts: unresolved, versions: [] }
    : await mergeTrees(git, { base, thread: tree, other: onto }, work.working.temporaryIndex)
  return { ...merged, destination, onto, isMarked, paths: await pathsBetween(git, onto, merged.tree) }
}

/** What the work would be once it has landed. It changes nothing. */
export function tryMerge(checkout: Checkout, worktree: Worktree, method: LandMethod): Promise<Merge> {
  return withWorktree(checkout, worktree, async (git, state) =>
    mergeOf(git, await liveWorkIn(git, worktree, state), method),
  )
}

/** The worktree's history, once its files hold the checkout's commit too. It takes in no branch but its target. */
export async function historyAfter(git: WorktreeGit, work: LiveWork, { revision }: Destination) {
  const { head, upstream, target } = work
  const tainted = await holdsUncommitted(git, work)
  if (revision === upstream || revision !== target?.commit) return { head, upstream, tainted }
  if (head === upstream || (await isAncestor(git, head, revision)))
    return { head: revision, upstream: revision, tainted: false }
  if (!(await isAncestor(git, upstream, revision))) return { head, upstream: revision, tainted: true }
  const [base, thread, other] = await Promise.all([treeOf(git, upstream), treeOf(git, head), treeOf(git, revision)])
  const { tree, conflicts } = await mergeTrees(git, { base, thread, other }, work.working.temporaryIndex)
  // Markers stay uncommitted, so that a merge does not bring them home in its history.
  const merged = conflicts.length > 0 ? head : await makeCommit(git, tree, [head, revision], subjects.caughtUp)
  return { head: merged, upstream: revision, tainted }
}

/** Merges what the work will land on into the worktree, and marks any conflicts there. Nothing of the user's changes. */
export function catchUp(checkout: Checkout, worktree: Worktree, method: LandMethod, writer: Writer) {
  return changeWorktree(checkout, worktree, async (git, state) => {
    const work = await liveWorkIn(git, worktree, state)
    const merge = await mergeOf(git, work, method)
    const { conflicts, onto, destination } = merge
    if (merge.isMarked) return { conflicts, outcome: null }
    const marked = conflicts.length > 0 ? await withConflictFiles(git, merge, onto) : merge.tree
    const [base = onto, tree = marked] =
      method === 'apply' ? [] : await withUncommitted(git, work, [onto, marked], conflicts)
    const next = { ...state, ...(await historyAfter(git, work, destination)), base }
    const result = { worktree: await recordOf(git, worktree, next), landed: null, tookIn: tree !== work.tree }
    return writer.journal.whole(async () => {
      await moveWorktree(git, work, tree, next, writer)
      return { conflicts, outcome: await decide(writer, result) }
    })
  })
}

/** Gives the worktree the merged files, for the checks to run on. They count as the thread's at no time. */
export function beginTrial(checkout: Checkout, worktree: Worktree, method: LandMethod, writer: Writer): Promise<Merge> {
  return changeWorktree(checkout, worktree, async (git, state) => {
    const work = await liveWorkIn(git, worktree, state)
    const merge = await mergeOf(git, work, method)
    if (merge.conflicts.length === 0 && merge.tree !== work.working.tree)
      await writer.journal.whole(() => writeTrial(git, work, merge.tree, writer))
    return merge
  })
}

export function endTrial(checkout: Checkout, worktree: Worktree, writer: Writer): Promise<void> {
  return changeWorktree(checkout, worktree, async (git, state) => {
    if (!state.trial) return
    const work = await liveWorkIn(git, worktree, state)
    await writer.journal.whole(() => writeTrial(git, work, null, writer))
  })
}
