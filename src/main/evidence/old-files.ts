import { posix } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { committedSince } from '../changes/diffs/uncommitted.ts'
import { agentsEdits } from '../changes/tracking/groups.ts'
import type { StoredEdit } from '../store/edits.ts'
import type { Store } from '../store/store.ts'
import { mixedFiles } from './checks/mixed-files.ts'
import { splitChange } from './checks/test-files.ts'
import type { CheckContext } from './context.ts'

// The old files are the present ones less the thread's edits. They move on when edits are settled.

export function unsettledEdits(store: Store, threadId: ThreadId, root: string): StoredEdit[] {
  const edits = store.edits.ofThread(threadId).filter((edit) => edit.root === root && !edit.settled)
  return agentsEdits(threadId, edits)
}

/** The user has taken the thread's work, or with `paths` that part of it. */
export function settleEdits(store: Store, threadId: ThreadId, paths: string[] | null, except?: string): void {
  const { failed, accepted, lost } = store.checkMemory.of(threadId)
  const stays = (path: string | null): boolean => paths !== null && !paths.includes(path ?? '')
  store.transaction(() => {
    store.edits.settle(threadId, paths, except)
    store.checkMemory.update(threadId, {
      failed: failed.filter(({ file }) => stays(file)),
      accepted: paths ? accepted : [],
      lost: lost.filter(stays),
    })
  })
}

/**
 * Settles what the user committed since the thread's last turn. The agent's own commits settle nothing, or it could
 * commit a weakened test away; nor do those in a worktree, where Warrant saves the work by itself.
 */
export async function followCommits(context: CheckContext, thread: Thread): Promise<void> {
  const { store, threadId, turnId, root, tracker, environment } = context
  const paths = unsettledEdits(store, threadId, root).map(({ path }) => path)
  if (thread.worktree || paths.length === 0) return
  try {
    const committed = await committedSince(tracker.snapshots, environment, store.checkMemory.of(threadId).head, paths)
    if (committed.length > 0) settleEdits(store, threadId, committed, turnId)
  } catch (error) {
    // Without a repository that can be read, nothing is known to be committed.
    if (!(error instanceof Refusal)) throw error
  }
}

const mayHoldTests = (path: string): boolean =>
  splitChange(path, null, null).role !== 'code' || mixedFiles.some(([name]) => name.test(posix.basename(path)))

/** Call before an owner's snapshots are cleared: a weakened test must not be forgotten with its old form. */
export function recordLoss(store: Store, threadId: ThreadId, owner: string): void {
  const { receipt } = store.threads.get(threadId)
  if (receipt && store.turns.find(receipt.turnId)?.receipt?.verdict === 'verified') return
  const paths = store.edits
    .ofOwner(owner)
    .filter(({ settled, before, path }) => !settled && before !== 'absent' && mayHoldTests(path))
    .map(({ path }) => path)
  if (paths.length > 0)
    store.checkMemory.update(threadId, { lost: [...new Set([...store.checkMemory.of(threadId).lost, ...paths])] })
}
