import { newId, ThreadId, ItemId, TurnId } from '../../shared/ids.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { agentsEdits, byFolder } from '../changes/tracking/groups.ts'
import type { NewEdit } from '../store/edits.ts'
import type { Store } from '../store/store.ts'
import { UNTITLED, UNUSED } from '../store/threads.ts'
import type { StoredTurn } from '../store/turns.ts'
import { blobsIn } from './undo/undo.ts'
import type { Verdicts } from './verdicts.ts'

const FILES_DIFFER = 'This thread was forked. The files may not be as you left them: look before you edit.'

/** A thread that goes on from the kept turns of the original. It is not stored yet. */
export function forkOf(store: Store, original: Thread, kept: Turn[]): Thread {
  const { spendingLimit, parent } = original
  return {
    ...original,
    ...UNUSED,
    id: newId(ThreadId),
    title: kept.length === 0 ? UNTITLED : original.title,
    state: kept.at(-1)?.status ?? 'new',
    spendingLimit: spendingLimit && { ...spendingLimit, from: 0 },
    parent: parent && { ...parent, number: store.threads.nextChild(parent.id) },
    updatedAt: Date.now(),
  }
}

/** A fork's files hold the original's work, so it takes over the edits that made them, and keeps their snapshots. */
export async function takeOverEdits(store: Store, repositories: SnapshotRepositories, original: Thread, fork: Thread) {
  const [from, to] = [store.threads.rootOf(original), store.threads.rootOf(fork)]
  const edits = agentsEdits(original.id, store.edits.ofThread(original.id))
  for (const { snapshots, edits: own } of byFolder(repositories, edits)) {
    if (snapshots.root !== from || from === to) await snapshots.storeAll([], fork.id, blobsIn(own))
    else await repositories.of(to).takeOver(snapshots, blobsIn(own), fork.id)
  }
  return edits.map((edit) => ({ ...edit, root: edit.root === from ? to : edit.root }))
}

export interface Inheritance {
  turns: StoredTurn[]
  edits: Omit<NewEdit, 'owner' | 'turnId'>[]
  /** The files are not as the last of these turns left them. */
  filesDiffer: boolean
}

/** Stores a fork with copies of the turns, their items and the model's history. They can be undone only in the original. */
export function storeFork(store: Store, verdicts: Verdicts, original: Thread, fork: Thread, inherited: Inheritance) {
  const { id } = store.threads.add(fork)
  const { turns, edits, filesDiffer } = inherited
  store.notes.copy(original, id)
  if (edits.length > 0) store.edits.addOwner(id, id)
  for (const edit of edits) store.edits.add({ ...edit, owner: id, turnId: null })
  store.checkMemory.update(id, { ...store.checkMemory.of(original.id), kept: {}, reference: null, surroundings: null })

  const turnIds = new Map(turns.map((turn) => [turn.id, newId(TurnId)]))
  /** Those of the rows that belong to a kept turn, with the id of its copy. */
  const copies = <Row extends { turnId: TurnId }>(rows: Row[]): Row[] =>
    rows.flatMap((row) => (turnIds.has(row.turnId) ? { ...row, turnId: turnIds.get(row.turnId) } : []))
  const items = store.items.all(original.id)
  const itemIds = new Map<ItemId | null, ItemId>(items.map((item) => [item.id, newId(ItemId)]))

  for (const { receipt, ...turn } of turns) {
    const checks = receipt?.checks.map((check) => ({ ...check, itemId: itemIds.get(check.itemId) ?? null })) ?? []
    const copy: StoredTurn = {
      ...turn,
      id: turnIds.get(turn.id) ?? turn.id,
      receipt: receipt && { ...receipt, checks },
      undo: turn.undo === 'none' ? 'none' : 'inherited',
    }
    store.turns.add(id, copy)
    verdicts.record(id, copy)
  }
  const seqs = new Map<number | null, number>()
  for (const { seq, ...row } of copies(store.history.all(original.id)))
    seqs.set(seq, store.history.append(id, { ...row, answers: seqs.get(row.answers) ?? null }))
  for (const step of copies(store.steps.all(original.id))) store.steps.save(id, step)
  for (const { id: itemId, turnId, status, body } of copies(items)) {
    const ended = status === 'in_progress' ? 'interrupted' : status
    store.items.add(id, { id: itemIds.get(itemId) ?? itemId, turnId, status: ended, body }, null)
  }
  if (filesDiffer && turns.length > 0) store.pendingNotices.add(id, FILES_DIFFER)
}
