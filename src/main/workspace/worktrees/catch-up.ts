import { Refusal } from '../../../shared/errors.ts'
import type { LandMethod, Worktree } from '../../../shared/worktrees.ts'
import { type Bench, type Site, withBench } from './bench.ts'
import { changesBetween, commitAfter, countCommits, isAncestor, subjects, treeOf } from './commits.ts'
import { commitOfFiles } from './create.ts'
import { filesAtHome, installIndex } from './files.ts'
import { planLanding } from './land.ts'
import { type Destination, destinationOf, refuseUnignored } from './obstacles.ts'
import { branchRef, keptRef, moveRefs } from './refs.ts'
import { type Merged, mergeTrees, unresolvedIn, withNotes } from './three-way.ts'
import { goneMessage, type LiveWork, liveWorkIn, save, targetOf, workIn } from './work.ts'

/** The thread's changes on top of `onto`, the tree that they will land on. */
async function mergedWith(
  bench: Bench,
  work: LiveWork,
  method: LandMethod,
  { revision }: Destination,
): Promise<Merged & { onto: string }> {
  const [base, onto] = await Promise.all([
    treeOf(bench, work.base),
    method === 'apply' ? filesAtHome(bench).then(({ tree }) => tree) : treeOf(bench, revision),
  ])
  return { ...(await mergeTrees(bench, work.checkout.desk, { base, thread: work.tree, home: onto })), onto }
}

export function previewLanding(
  site: Site,
  worktree: Worktree,
  method: LandMethod,
): Promise<{ conflicts: string[]; blocker: string | null; commits: number; behind: number }> {
  return withBench(site, async (bench) => {
    const { checkout, ...seen } = await workIn(bench, worktree)
    const target = targetOf(seen)?.commit
    const [commits, behind, unresolved] = await Promise.all([
      countCommits(bench, '--no-merges', seen.head, `^${seen.base}`),
      target ? countCommits(bench, target, `^${seen.head}`, `^${seen.base}`) : 0,
      unresolvedIn(bench, seen.base, seen.tree),
    ])
    const preview = { conflicts: unresolved, blocker: null, commits, behind }
    if (!checkout) return { ...preview, blocker: goneMessage(worktree) }
    try {
      const work = { ...seen, checkout }
      const destination = await destinationOf(bench, work, method)
      if (unresolved.length > 0) return preview
      const { tree, onto, conflicts } = await mergedWith(bench, work, method, destination)
      if (conflicts.length === 0) await planLanding(bench, work, method, destination, onto, tree)
      return { ...preview, conflicts }
    } catch (error) {
      if (error instanceof Refusal) return { ...preview, blocker: error.message }
      throw error
    }
  })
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
  worktree: Worktree,
  method: LandMethod,
  { markers, message = subjects.saved }: { markers: boolean; message?: string | undefined },
): Promise<CaughtUp> {
  return withBench(site, async (bench) => {
    const work = await liveWorkIn(bench, worktree)
    const destination = await destinationOf(bench, work, method)
    const unresolved = await unresolvedIn(bench, work.base, work.tree)
    const own = async (from: string, to: string) => (await changesBetween(bench, from, to)).map(({ path }) => path)
    const asItIs = { worktree, tree: work.tree, paths: await own(work.base, work.tree) }
    // Work that was applied, and then discarded at home, has its last copy here.
    if (unresolved.length > 0 || asItIs.paths.length === 0) return { ...asItIs, conflicts: unresolved }
    const merged = await mergedWith(bench, work, method, destination)
    const { conflicts, onto } = merged
    if (conflicts.length > 0 && !markers) return { ...asItIs, conflicts }

    const tree = conflicts.length > 0 ? await withNotes(bench, merged, onto) : merged.tree
    const carries = onto !== (await treeOf(bench, destination.revision))
    const isSame = carries && worktree.carries && onto === (await treeOf(bench, work.base))
    const base = isSame ? work.base : await commitOfFiles(bench, onto, destination.revision)
    const saved = await save(bench, work, message)
    // A history with something that the new base lacks, such as uncommitted work, must not come along.
    const history = (await isAncestor(bench, work.base, base)) ? [saved] : []
    const subject = history.length > 0 ? subjects.caughtUp : subjects.saved
    // Markers stay uncommitted, so that a merge does not bring them home in its history.
    const tip =
      conflicts.length > 0 ? (history[0] ?? base) : await commitAfter(bench, [...history, base], tree, subject)

    const { desk, entry } = work.checkout
    const moves = [
      { ref: branchRef(worktree.branch), to: tip, from: saved },
      { ref: keptRef(worktree, 'base'), to: base },
    ]
    if (tree !== work.tree) await desk.git(['read-tree', '-m', '-u', work.tree, tree])
    try {
      if (tree !== work.tree) await refuseUnignored(work)
      await moveRefs(bench, moves, 'catch up', entry)
    } catch (error) {
      // With the old base, what was merged in would count as the thread's own.
      await desk.git(['read-tree', '-m', '-u', tree, work.tree])
      throw error
    }
    await installIndex(desk, entry)
    return { worktree: { ...worktree, base, carries }, conflicts, tree, paths: await own(base, tree) }
  })
}
