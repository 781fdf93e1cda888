import { Refusal } from '../../shared/errors.ts'
import type { LandingPreview, LandMethod, Worktree } from '../../shared/worktrees.ts'
import { type Merge, mergeOf } from './catch-up.ts'
import type { Checkout } from './checkout.ts'
import { countCommits, treeOf } from './commits.ts'
import { planLanding } from './land.ts'
import { withWorktree } from './open.ts'
import type { ScratchGit } from './scratch-git.ts'
import { unresolvedIn } from './three-way.ts'
import { differingFromCheckout } from './unsaved.ts'
import { withUncommitted, goneMessage, holdsUncommitted, ownPaths, type Work, workIn } from './work.ts'

type Outlook = Pick<LandingPreview, 'conflicts' | 'blocker' | 'commits' | 'behind' | 'leftBehind' | 'takenBack'>

/**
 * Uncommitted work of the user's that the thread has taken out of its copy. It is `takenBack` by a landing that writes
 * those files, and `spared` by one that does not.
 */
async function removedBy(git: ScratchGit, work: Work, { destination, onto, tree, paths }: Merge) {
  const differing = async (commit: string, from: string) =>
    new Set(await ownPaths(git, { base: await treeOf(git, commit), tree: from }))
  const [withUsers = work.tree] = await withUncommitted(git, work, [work.tree])
  const [before, after, lacking, changed] = await Promise.all([
    differing(destination.revision, onto),
    differing(destination.revision, tree),
    ownPaths(git, { base: work.tree, tree: withUsers }).then((found) => new Set(found)),
    differing(work.upstream, work.tree),
  ])
  const written = new Set(paths)
  return {
    takenBack: paths.filter((path) => before.has(path) && (lacking.has(path) || !after.has(path))),
    spared: (await ownPaths(git, work)).filter((path) => !changed.has(path) && !written.has(path)),
  }
}

/** Tries the merge and the landing, and changes nothing. `carries`: the thread's commits hold the user's uncommitted work. */
export function previewLanding(
  checkout: Checkout,
  worktree: Worktree,
  method: LandMethod,
): Promise<Outlook & { carries: boolean; spared: string[] }> {
  return withWorktree(checkout, worktree, async (git, state) => {
    const seen = await workIn(git, worktree, state)
    const { working, head, upstream, target } = seen
    const [commits, behind, conflicts, leftBehind, carries] = await Promise.all([
      countCommits(git, '--no-merges', head, `^${upstream}`),
      target ? countCommits(git, target.commit, `^${head}`, `^${upstream}`) : 0,
      unresolvedIn(git, seen.base, seen.tree),
      working ? differingFromCheckout(git, working) : [],
      holdsUncommitted(git, seen),
    ])
    const preview = { conflicts, blocker: null, commits, behind, leftBehind, takenBack: [], spared: [], carries }
    if (!working) return { ...preview, blocker: goneMessage(worktree) }
    try {
      const work = { ...seen, working }
      const merge = await mergeOf(git, work, method)
      if (merge.conflicts.length === 0) await planLanding(git, work, method, merge)
      return { ...preview, conflicts: merge.conflicts, ...(await removedBy(git, work, merge)) }
    } catch (error) {
      if (error instanceof Refusal) return { ...preview, blocker: error.message }
      throw error
    }
  })
}
