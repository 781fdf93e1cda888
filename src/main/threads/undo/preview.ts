import { join } from 'node:path'
import type { RepositoryChange, RepositoryStep } from '../../../shared/repositories.ts'
import type { ReversalPreview, UndoChoice } from '../../../shared/review.ts'
import type { Turn } from '../../../shared/threads.ts'
import { reverseChanges } from '../../changes/repositories/reverse.ts'
import type { Direction } from '../../changes/repositories/reverse-refs.ts'
import { isLive } from '../../changes/snapshots/generated.ts'
import type { ReversalPlan } from '../../changes/snapshots/reversal.ts'
import type { SnapshotRepository } from '../../changes/snapshots/snapshot-repository.ts'
import { isLargeFile } from '../../changes/snapshots/states.ts'
import { shownPath } from '../../changes/tracking/groups.ts'
import type { StoredEdit } from '../../store/edits.ts'
import { chooseInGit } from './scope.ts'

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

/** What the reversal does not take back, or not exactly. */
export function warningsOf(turns: Turn[], plan: ReversalPlan, root: string): string[] {
  const notices = turns.flatMap(({ receipt }) => receipt?.notes ?? [])
  const inexact = (file: ReversalPlan['inexact'][number]): string =>
    `${shownPath(root, file)} was being written, so it goes back to its copy of ${new Date(file.at).toLocaleString()}.`
  return [
    ...notices.flatMap(({ kind, text }) => {
      if (kind === 'commit') return [`${text.replace(/\.$/, '')}. An undo leaves that in git.`]
      if (kind === 'outside') return [`${text}. What that did outside the granted folders is not taken back.`]
      return kind === 'snapshot' ? [text] : []
    }),
    ...plan.inexact.map(inexact),
  ]
}

/** A step for each change that is chosen, and for each that could be. */
export async function previewInGit(
  snapshots: SnapshotRepository,
  changes: RepositoryChange[],
  choice: UndoChoice,
  direction: Direction,
): Promise<RepositoryStep[]> {
  async function outcomesOf(some: RepositoryChange[]) {
    const steps = await reverseChanges(snapshots, some, { direction, preview: true })
    return new Map(steps.map(({ change, outcome }) => [change.id, outcome]))
  }
  const chosen = chooseInGit(changes, choice)
  const outcomes = await outcomesOf(chosen)
  const isAll = chosen.length === changes.length && chosen.every(({ certain }) => certain)
  const possible = isAll ? outcomes : await outcomesOf(changes.map((change) => ({ ...change, certain: true })))
  return changes.flatMap((change): RepositoryStep[] => {
    const outcome = outcomes.get(change.id)
    if (outcome) return [{ change, outcome }]
    const why = change.certain ? '' : 'It may have been you who did it.'
    return possible.has(change.id) ? [{ change, outcome: { kind: 'left', why } }] : []
  })
}
