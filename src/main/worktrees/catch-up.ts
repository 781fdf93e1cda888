import type { LandMethod, Worktree } from '../../shared/worktrees.ts'
import { withDiscarded } from './applied.ts'
import { changesBetween, commitAfter, isAncestor, subjects, treeOf } from './commits.ts'
import { commitOfFiles } from './create.ts'
import { filesAtHome, installIndex } from './files.ts'
import { type Destination, destinationOf, refuseUnignored } from './obstacles.ts'
import { branchRef, keptRef, moveRefs } from './refs.ts'
import { type ScratchGit, withScratchGit } from './scratch-git.ts'
import type { Site } from './site.ts'
import { type Merged, mergeTrees, unresolvedIn, withNotes } from './three-way.ts'
import { type LiveWork, liveWorkIn, save } from './work.ts'

/** The thread's changes on top of `onto`, the tree that they will land on. */
export async function mergedWith(
  git: ScratchGit,
  work: LiveWork,
  method: LandMethod,
  { revision }: Destination,
): Promise<Merged & { onto: string }> {
  const [base, onto] = await Promise.all([
    treeOf(git, work.base),
    method === 'apply' ? filesAtHome(git).then(({ tree }) => tree) : treeOf(git, revision),
  ])
  return { ...(await mergeTrees(git, work.checkout.desk, { base, thread: work.tree, home: onto })), onto }
}

export interface CaughtUp {
  worktree: Worktree
  conflicts: string[]
  /** The worktree's files, and those among them that are the thread's changes. */
  tree: string
  paths: string[]
}

/** Merges into the worktree what its work will land on. Nothing of the user's changes. `message` commits the work. */
export function catchUp(
  site: Site,
  stored: Worktree,
  method: LandMethod,
  { markers, message = subjects.saved }: { markers: boolean; message?: string | undefined },
): Promise<CaughtUp> {
  return withScratchGit(site, async (git) => {
    const work = await withDiscarded(git, await liveWorkIn(git, stored))
    const { worktree } = work
    const destination = await destinationOf(git, work, method)
    const unresolved = await unresolvedIn(git, work.base, work.tree)
    const own = async (from: string, to: string) => (await changesBetween(git, from, to)).map(({ path }) => path)
    const asItIs = { worktree, tree: work.tree, paths: await own(work.base, work.tree) }
    // With nothing to land, applied work that home has since overwritten keeps its copy here.
    if (unresolved.length > 0 || asItIs.paths.length === 0) return { ...asItIs, conflicts: unresolved }
    const merged = await mergedWith(git, work, method, destination)
    const { conflicts, onto } = merged
    if (conflicts.length > 0 && !markers) return { ...asItIs, conflicts }

    const tree = conflicts.length > 0 ? await withNotes(git, merged, onto) : merged.tree
    const carries = onto !== (await treeOf(git, destination.revision))
    const isSame = carries && worktree.carries && onto === (await treeOf(git, work.base))
    const base = isSame ? work.base : await commitOfFiles(git, onto, destination.revision)
    const saved = await save(git, work, message)
    // A history with something that the new base lacks, such as uncommitted work, must not come along.
    const history = (await isAncestor(git, work.base, base)) ? [saved] : []
    const subject = history.length > 0 ? subjects.caughtUp : subjects.saved
    // Markers stay uncommitted, so that a merge does not bring them home in its history.
    const tip = conflicts.length > 0 ? (history[0] ?? base) : await commitAfter(git, [...history, base], tree, subject)

    const { desk, entry } = work.checkout
    const moves = [
      { ref: branchRef(worktree.branch), to: tip, from: saved },
      { ref: keptRef(worktree, 'base'), to: base },
      // On the target's tip, the base no longer holds what was applied.
      ...(method === 'apply' ? [] : [{ ref: keptRef(worktree, 'applied'), to: null }]),
    ]
    if (tree !== work.tree) await desk.git(['read-tree', '-m', '-u', work.tree, tree])
    try {
      if (tree !== work.tree) await refuseUnignored(work)
      await moveRefs(git, moves, 'catch up', entry)
    } catch (error) {
      // With the old base, what was merged in would count as the thread's own.
      await desk.git(['read-tree', '-m', '-u', tree, work.tree])
      throw error
    }
    await installIndex(desk, entry)
    return { worktree: { ...worktree, base, carries }, conflicts, tree, paths: await own(base, tree) }
  })
}
