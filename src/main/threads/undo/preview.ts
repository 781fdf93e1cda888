import { join } from 'node:path'
import type { Reversal, ReversalPreview } from '../../../shared/review.ts'
import type { Turn } from '../../../shared/threads.ts'
import { isLive } from '../../changes/snapshots/generated.ts'
import type { ReversalPlan } from '../../changes/snapshots/reversal.ts'
import { isLargeFile } from '../../changes/snapshots/states.ts'
import { shownPath } from '../../changes/tracking/groups.ts'
import type { StoredEdit } from '../../store/edits.ts'

type Place = { root: string; path: string }

/** A log or a database is expected to go on changing, so a conflict there holds nothing up. */
export function conflictsIn(plan: ReversalPlan, edits: StoredEdit[], root: string): ReversalPreview['conflicts'] {
  const goesOn = ({ path, incidental, after }: StoredEdit): boolean => incidental || isLargeFile(after) || isLive(path)
  const live = new Set(edits.filter(goesOn).map((edit) => join(edit.root, edit.path)))
  return [...plan.conflicts, ...plan.replaced.map((each) => ({ ...each, replaceable: true }))]
    .map((conflict) => ({
      path: shownPath(root, conflict),
      why: conflict.why,
      replaceable: conflict.replaceable,
      blocks: plan.conflicts.includes(conflict) && !live.has(join(conflict.root, conflict.path)),
    }))
    .toSorted((a, b) => (a.path < b.path ? -1 : 1))
}

export const keptIn = (plan: ReversalPlan, root: string): ReversalPreview['kept'] =>
  plan.kept.map((file) => ({ path: shownPath(root, file), why: file.why }))

/** What the reversal does not take back, or not exactly. */
export function warningsOf({ action }: Reversal, turns: Turn[], plan: ReversalPlan, root: string): string[] {
  const notes = action === 'redo' ? [] : turns.flatMap(({ receipt }) => receipt?.notes ?? [])
  const inexact = (file: Place & { at: number }): string =>
    `${shownPath(root, file)} was being written, so it goes back to its copy of ${new Date(file.at).toLocaleString()}.`
  return [
    ...notes.flatMap(({ kind, text }) => {
      if (kind === 'commit') return [`${text.replace(/\.$/, '')}. An undo leaves that in git.`]
      if (kind === 'outside') return [`${text}. What that did outside the granted folders is not taken back.`]
      return kind === 'snapshot' ? [text] : []
    }),
    ...plan.inexact.map(inexact),
  ]
}
