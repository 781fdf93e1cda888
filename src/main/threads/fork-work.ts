import { cpSync, existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { TurnId } from '../../shared/ids.ts'
import type { UndoChoice } from '../../shared/review.ts'
import type { Thread } from '../../shared/threads.ts'
import { listOf } from '../../shared/wording.ts'
import { writeReversal } from '../changes/snapshots/restore.ts'
import { planReversal } from '../changes/snapshots/reversal.ts'
import { blobsOf, type Edit } from '../changes/snapshots/states.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import { agentsEdits, byFolder } from '../changes/tracking/groups.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Journals } from '../journal/journals.ts'
import type { Store } from '../store/store.ts'
import type { Receipts } from './receipts.ts'
import { conflictsIn } from './undo/preview.ts'
import { choose, scopeOf } from './undo/scope.ts'

export interface Rewind {
  /** The first turn to take back. */
  turnId: TurnId
  choice: UndoChoice
}

interface Needs {
  store: Store
  warrantHome: WarrantHome
  trackers: ChangeTrackers
  journals: Journals
  receipts: Receipts
}

const blobsIn = (edits: Edit[]): string[] => [
  ...new Set(blobsOf(edits.flatMap(({ before, after }) => [before, after]))),
]

/** Takes turns of the original back in the fork's own worktree. Returns what that changed. */
async function takeBackInCopy(needs: Needs, from: string, fork: Thread, { turnId, choice }: Rewind) {
  const { store, trackers, journals } = needs
  const snapshots = trackers.snapshotRepositories.of(store.threads.rootOf(fork))
  const { turns, edits } = await scopeOf(store, needs.receipts, { action: 'rewind', turnId })
  // An ignored file did not come along, so there is nothing of it to take back.
  const isCopied = ({ path }: Edit) => existsSync(join(snapshots.root, path)) || !existsSync(join(from, path))
  const chosen = choose(edits, choice, from)
    .chosen.filter((edit) => edit.root === from && isCopied(edit))
    .map((edit) => ({ ...edit, root: snapshots.root }))
  await snapshots.takeOver(trackers.snapshotRepositories.of(from), blobsIn(chosen), fork.id)
  const replace = new Set(choice.replaced.map((path) => resolve(snapshots.root, path)))
  const plan = await planReversal([{ snapshots, edits: chosen }], fork.id, replace)
  const conflicts = conflictsIn(plan, chosen, snapshots.root).flatMap(({ path, blocks }) => (blocks ? path : []))
  if (conflicts.length > 0) throw new Refusal(`Nothing was forked, because of later edits to ${listOf(conflicts, 20)}.`)
  await journals.use({ kind: 'rewind', threadId: fork.id }, (journal) =>
    journal.whole(() => writeReversal(plan.groups, turns[0]?.startedAt ?? Date.now(), journal)),
  )
  return plan.groups.flatMap((group) => group.edits)
}

/**
 * A fork's files hold the original's work, so it takes over the edits that made them and what the checks know of them.
 * Call the returned function in the transaction that stores the fork.
 */
export async function takeOverWork(
  needs: Needs,
  original: Thread,
  fork: Thread,
  rewind: Rewind | null,
): Promise<() => void> {
  const { store, trackers, warrantHome } = needs
  const [from, to] = [store.threads.rootOf(original), store.threads.rootOf(fork)]
  const edits = agentsEdits(original.id, store.edits.ofThread(original.id))
  for (const { snapshots, edits: own } of byFolder(trackers.snapshotRepositories, edits)) {
    const blobs = blobsIn(own)
    if (snapshots.root !== from || from === to) await snapshots.storeAll([], fork.id, blobs)
    else await trackers.snapshotRepositories.of(to).takeOver(snapshots, blobs, fork.id)
  }
  const reversed = rewind ? await takeBackInCopy(needs, from, fork, rewind) : []
  if (existsSync(warrantHome.checks(original.id)))
    cpSync(warrantHome.checks(original.id), warrantHome.checks(fork.id), { recursive: true })

  return () => {
    if (edits.length + reversed.length > 0) store.edits.addOwner(fork.id, fork.id)
    for (const edit of edits)
      store.edits.add({ ...edit, owner: fork.id, turnId: null, root: edit.root === from ? to : edit.root })
    for (const edit of reversed) store.edits.add({ ...edit, owner: fork.id, turnId: null, root: to, certain: true })
    store.checkMemory.update(fork.id, {
      ...store.checkMemory.of(original.id),
      kept: {},
      reference: null,
      surroundings: null,
    })
  }
}
