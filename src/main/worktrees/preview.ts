import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import type { LandingPreview, LandMethod, Worktree } from '../../shared/worktrees.ts'
import { BlobBatch, type SnapshotRepository } from '../changes/snapshots/snapshot-repository.ts'
import type { Edit, FileState } from '../changes/snapshots/states.ts'
import { fileModes, noMode } from '../git/formats.ts'
import { readSmallBlobs } from '../git/objects.ts'
import { type Merge, mergeOf } from './catch-up.ts'
import type { Checkout } from './checkout.ts'
import { changesBetween, countCommits, pathsBetween } from './commits.ts'
import { planLanding } from './land.ts'
import { withWorktree } from './open.ts'
import { unresolvedIn } from './three-way.ts'
import { differingFromCheckout } from './unsaved.ts'
import { goneMessage, holdsUncommitted, ownPaths, withUncommitted, type Work, workIn } from './work.ts'
import type { WorktreeGit } from './worktree-git.ts'

type Outlook = Pick<LandingPreview, 'conflicts' | 'blocker' | 'commits' | 'behind' | 'leftBehind' | 'takenBack'>

/**
 * Uncommitted work of the user's that the thread has taken out of its copy. It is `takenBack` by a landing that writes
 * those files, and `spared` by one that does not.
 */
async function removedBy(git: WorktreeGit, work: Work, { destination, onto, tree, paths }: Merge) {
  const differing = async (from: string, to: string) => new Set(await pathsBetween(git, from, to))
  const [withUsers = work.tree] = await withUncommitted(git, work, [work.tree])
  const [before, after, lacking, changed] = await Promise.all([
    differing(destination.revision, onto),
    differing(destination.revision, tree),
    differing(work.tree, withUsers),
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

/** Files past it are listed as uncaptured. */
const mostBytesRead = 128 * 1024 * 1024

/** Both sides are as a commit holds them, so line endings that git converts are no change. */
export function ownChanges(checkout: Checkout, worktree: Worktree, snapshots: SnapshotRepository): Promise<Edit[]> {
  return withWorktree(checkout, worktree, async (git, state) => {
    const { base, tree } = await workIn(git, worktree, state)
    const changes = await changesBetween(git, base, tree)
    const blobs = changes.flatMap((change) => change.blobs)
    const contents = await readSmallBlobs(git.objects, blobs, limits.snapshotFile, mostBytesRead)
    const batch = new BlobBatch()
    function stateOf(gitMode = '', blob = ''): FileState {
      const [mode, bytes] = [fileModes[gitMode], contents.get(blob)]
      if (mode && bytes) return { mode, blob: batch.add(bytes) }
      return gitMode === noMode ? 'absent' : 'uncaptured'
    }
    const edits = changes.map(({ path, modes, blobs: [before, after] }) => ({
      path,
      before: stateOf(modes[0], before),
      after: stateOf(modes[1], after),
    }))
    if (edits.length > 0) await batch.write(snapshots)
    return edits
  })
}
