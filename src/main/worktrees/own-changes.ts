import { limits } from '../../shared/limits.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { BlobBatch } from '../changes/snapshots/blob-batch.ts'
import type { SnapshotRepository } from '../changes/snapshots/snapshot-repository.ts'
import type { Edit, FileState } from '../changes/snapshots/states.ts'
import { readSmallBlobs } from '../git/blobs.ts'
import { fileModes, noMode } from '../git/formats.ts'
import type { Checkout } from './checkout.ts'
import { changesBetween } from './commits.ts'
import { withWorktree } from './open.ts'
import { workIn } from './work.ts'

/** Files past it are listed as uncaptured. */
const mostBytesRead = 128 * 1024 * 1024

/** Both sides are as a commit holds them, so line endings that git converts are no change. */
export function ownChanges(checkout: Checkout, worktree: Worktree, snapshots: SnapshotRepository): Promise<Edit[]> {
  return withWorktree(checkout, worktree, async (git, state) => {
    const { base, tree } = await workIn(git, worktree, state)
    const changes = await changesBetween(git, base, tree)
    const blobs = changes.flatMap((change) => change.blobs)
    const contents = await readSmallBlobs(git.standIn, blobs, limits.snapshotFile, mostBytesRead)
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
