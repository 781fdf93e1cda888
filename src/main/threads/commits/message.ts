import type { Thread, Turn } from '../../../shared/threads.ts'
import { draftMessage } from '../../changes/diffs/draft.ts'
import type { Store } from '../../store/store.ts'
import { UNTITLED } from '../../store/threads.ts'
import { titleFrom } from '../titles.ts'

/** A draft from the thread's title and its last answer, leaving out what only an undone turn said. */
export function commitMessageFor({ turns, items }: Store, { id, title }: Thread, paths: string[]): string {
  const work = turns.all(id).filter(({ kind }) => kind === 'work')
  // Unlike `undo`, this outlasts the turn's snapshots.
  const standing = work.filter(({ undoneBy }) => undoneBy === null)
  const titleOf = (turn: Turn | undefined): string => titleFrom((turn && items.firstMessageIn(turn.id)?.text) ?? '')

  const isGenerated = title === titleOf(work[0])
  const subject = isGenerated ? titleOf(standing.find((turn) => items.firstMessageIn(turn.id))) : title
  const answered = standing.findLast((turn) => items.answerIn(turn.id) !== '')
  return draftMessage(subject === UNTITLED ? '' : subject, answered ? items.answerIn(answered.id) : '', paths)
}
