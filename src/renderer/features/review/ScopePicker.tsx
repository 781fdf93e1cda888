import { create } from 'zustand'
import type { ThreadState } from '../../../shared/events.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { ChangeScope } from '../../../shared/review.ts'
import type { Turn } from '../../../shared/threads.ts'
import { useThread } from '../../state/threadState.ts'
import { turnTitle } from '../../state/turns.ts'
import { PickerChip } from '../../ui/Button.tsx'
import { counted, dotted } from '../../ui/format.ts'
import { ChoiceMenu, MenuChoice } from '../../ui/Menu.tsx'

const WHOLE_THREAD: ChangeScope = { kind: 'thread' }
const useScopes = create<Partial<Record<ThreadId, ChangeScope>>>(() => ({}))

export const useScope = (threadId: ThreadId) => useScopes((scopes) => scopes[threadId] ?? WHOLE_THREAD)

export const setScope = (threadId: ThreadId, scope: ChangeScope) => useScopes.setState({ [threadId]: scope })

export const keyOfScope = (scope: ChangeScope): string => (scope.kind === 'turn' ? scope.turnId : scope.kind)

const names = { thread: 'Whole thread', uncommitted: 'Everything uncommitted' }

function labelOf({ items }: ThreadState, scope: ChangeScope): string {
  if (scope.kind !== 'turn') return names[scope.kind]
  const opening = turnTitle(scope.turnId, items)
  return opening === null ? 'One turn' : `Turn: ${opening}`
}

const TIME = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })

function detailOf({ status, undo, receipt, startedAt }: Turn): string {
  const what = status === 'running' ? 'running' : counted(receipt?.changedCount ?? 0, 'file')
  return dotted(TIME.format(startedAt), what, undo === 'undone' && 'undone')
}

/** Drawn only while the menu is open, since it follows the whole thread. */
function Scopes({ threadId }: { threadId: ThreadId }) {
  const state = useThread(threadId, (whole) => whole)
  const turns = state.turns
    .filter(({ status, receipt }) => status === 'running' || receipt?.changedCount)
    .toSorted((a, b) => b.startedAt - a.startedAt)
  const option = (scope: ChangeScope, detail: string) => (
    <MenuChoice
      key={keyOfScope(scope)}
      value={keyOfScope(scope)}
      label={labelOf(state, scope)}
      detail={detail}
      onChoose={() => setScope(threadId, scope)}
    />
  )
  return [
    option({ kind: 'thread' }, 'What the agent changed here, by patch or by command'),
    option({ kind: 'uncommitted' }, 'All that differs from the last commit, your own edits too'),
    ...turns.map((turn) => option({ kind: 'turn', turnId: turn.id }, detailOf(turn))),
  ]
}

export function ScopePicker({ threadId, scope }: { threadId: ThreadId; scope: ChangeScope }) {
  const label = useThread(threadId, (state) => labelOf(state, scope))
  const trigger = <PickerChip className="review-scope" aria-label={`Scope: ${label}`} title={label} text={label} />
  return (
    <ChoiceMenu trigger={trigger} value={keyOfScope(scope)}>
      <Scopes threadId={threadId} />
    </ChoiceMenu>
  )
}
