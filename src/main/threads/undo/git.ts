import type { RepositoryChange, RepositoryStep } from '../../../shared/repositories.ts'
import type { UndoChoice } from '../../../shared/review.ts'
import { reverseChanges } from '../../changes/repositories/reverse.ts'
import type { Direction } from '../../changes/repositories/reverse-refs.ts'
import type { SnapshotRepository } from '../../changes/snapshots/snapshot-repository.ts'

/** Without those that the user left out. One that they picked counts as certain. */
export const chooseInGit = (changes: RepositoryChange[], { picked, leftOut }: UndoChoice): RepositoryChange[] =>
  changes
    .filter(({ id }) => !leftOut.includes(id))
    .map((change) => (picked.includes(change.id) ? { ...change, certain: true } : change))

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
