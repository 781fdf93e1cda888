import type { Thread, Turn } from '../../../shared/threads.ts'
import { draftMessage } from '../../changes/diffs/draft.ts'
import type { Store } from '../../store/store.ts'
import { titleFrom, UNTITLED } from '../titles.ts'

/** A draft from the thread's title and its last answer, leaving out what only an undone turn said. */
export function commitMessageFor({ turns, items }: Store, { id, title }: Thread, paths: string[]): string {
  const work = turns.all(id).filter(({ kind }) => kind === 'work')
  // Unlike `undo`, this outlasts the turn's snapshots.
  const stands = (turn: Turn): boolean => turns.get(turn.id).undoneBy === null
  const titleOf = (turn: Turn | undefined): string => titleFrom((turn && items.firstMessageIn(turn.id)?.text) ?? '')

  const isGenerated = title === titleOf(work[0])
  const subject = isGenerated ? titleOf(work.find((turn) => stands(turn) && items.firstMessageIn(turn.id))) : title
  const answered = work.findLast((turn) => stands(turn) && items.answerIn(turn.id) !== '')
  return draftMessage(subject === UNTITLED ? '' : subject, answered ? items.answerIn(answered.id) : '', paths)
}
