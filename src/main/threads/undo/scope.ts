import { Refusal } from '../../../shared/errors.ts'
import type { RepositoryChange } from '../../../shared/repositories.ts'
import type { Reversal, UndoChoice } from '../../../shared/review.ts'
import type { Turn } from '../../../shared/threads.ts'
import { joined } from '../../changes/snapshots/replay.ts'
import { shownPath } from '../../changes/tracking/groups.ts'
import type { StoredEdit } from '../../store/edits.ts'
import type { Store } from '../../store/store.ts'
import type { Receipts } from '../receipts.ts'

const WHY_NOT: Record<Turn['undo'], string> = {
  none: 'That turn changed no file.',
  ready: 'That turn has not been undone.',
  undone: 'That turn is undone already.',
  gone: 'That turn’s snapshots were cleared, so it cannot be undone or redone.',
  inherited: 'That turn ran in the thread that this one was forked from. Take it back there.',
}

/** The turns that an undo, a rewind or a redo is about, and what to reverse in files and in git. */
export async function scopeOf(store: Store, receipts: Receipts, { action, turnId }: Reversal) {
  const { threadId } = store.turns.get(turnId)
  await receipts.complete(threadId)
  if (store.threads.get(threadId).state === 'running' || store.turns.withoutReceipt(threadId).length > 0) {
    throw new Refusal('A turn of this thread has not ended yet. Wait for it, or stop it.')
  }
  const { undo, undoneBy } = store.turns.get(turnId)
  const later = store.turns.between(threadId, action === 'redo' ? null : turnId, action === 'undo' ? turnId : null)
  const place = { threadId, root: store.threads.rootById(threadId) }
  if (action === 'redo') {
    if (undo !== 'undone' || !undoneBy) throw new Refusal(WHY_NOT[undo])
    // Turns that were taken back together come back together.
    const turns = later.filter((turn) => turn.undoneBy === undoneBy)
    const [edits, git] = [store.edits.ofOwner(undoneBy), store.edits.restoredBy(undoneBy)]
    return { ...place, direction: 'redo', turns, edits, git } as const
  }
  const blocked = later.find((turn) =>
    action === 'undo' ? turn.undo !== 'ready' : turn.undo === 'gone' || turn.undo === 'inherited',
  )
  if (blocked) throw new Refusal(WHY_NOT[blocked.undo])
  const turns = later.filter((turn) => turn.undo === 'ready')
  const git = turns.flatMap(({ receipt }) => receipt?.git ?? [])
  return { ...place, direction: 'undo', turns, edits: turns.flatMap(({ id }) => store.edits.ofTurn(id)), git } as const
}

export type UndoScope = Awaited<ReturnType<typeof scopeOf>>

/** Leaves out the files that the user left out, and each uncertain edit whose file they have not picked. */
export function choose(edits: StoredEdit[], { picked, leftOut }: UndoChoice, root: string) {
  const changed = [...Map.groupBy(edits, (edit) => shownPath(root, edit))].filter(([, own]) => joined(own).length > 0)
  const pathsWhere = (test: (edit: StoredEdit) => boolean): string[] =>
    changed.flatMap(([path, own]) => (own.some(test) ? path : [])).toSorted()
  const uncertain = pathsWhere(({ certain }) => !certain)
  const [unpicked, left] = [new Set(uncertain), new Set(leftOut)]
  for (const path of picked) unpicked.delete(path)
  // A revert goes with the edit that it took back: alone, its reversal would bring that edit back.
  const isSure = (edit: StoredEdit): boolean => edit.certain && edit.owner === edit.turnId
  const chosen = changed.flatMap(([path, own]) => (left.has(path) ? [] : unpicked.has(path) ? own.filter(isSure) : own))
  const doubtful = new Set(uncertain)
  const certain = pathsWhere((edit) => !doubtful.has(shownPath(root, edit)) || isSure(edit))
  return { edits: chosen, certain, uncertain }
}

/** Without those that the user left out. One that they picked counts as certain. */
export const chooseInGit = (changes: RepositoryChange[], { picked, leftOut }: UndoChoice): RepositoryChange[] =>
  changes
    .filter(({ id }) => !leftOut.includes(id))
    .map((change) => (picked.includes(change.id) ? { ...change, certain: true } : change))
