import { Menu } from '@base-ui/react/menu'
import { ChevronDown } from 'lucide-react'
import type { ThreadState } from '../../../shared/events.ts'
import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import type { ChangeScope } from '../../../shared/review.ts'
import type { Turn } from '../../../shared/threads.ts'
import { useThread } from '../../state/threadState.ts'
import { turnTitle } from '../../state/turns.ts'
import { ChoiceMenu, MenuChoice } from '../../ui/ChoiceMenu.tsx'
import { counted } from '../../ui/numbers.ts'
import { keyOfScope, setScope } from './scope.ts'

const names = { thread: 'Whole thread', uncommitted: 'Everything uncommitted' }

function labelOf({ items }: ThreadState, turnId: TurnId): string {
  const opening = turnTitle(turnId, items)
  return opening === null ? 'One turn' : `Turn: ${opening}`
}

function detailOf({ status, undo, receipt, startedAt }: Turn): string {
  const time = new Date(startedAt).toLocaleString('en', {
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
  })
  const what = status === 'running' ? 'running' : counted(receipt?.changedCount ?? 0, 'file')
  return [time, what, ...(undo === 'undone' ? ['undone'] : [])].join(' · ')
}

interface OptionProps {
  threadId: ThreadId
  scope: ChangeScope
  label: string
  detail: string
}

function Option({ threadId, scope, ...words }: OptionProps) {
  return <MenuChoice value={keyOfScope(scope)} {...words} onChoose={() => setScope(threadId, scope)} />
}

function TurnOptions({ threadId }: { threadId: ThreadId }) {
  const state = useThread(threadId, (whole) => whole)
  return state.turns
    .filter(({ status, receipt }) => status === 'running' || receipt?.changedCount)
    .toSorted((a, b) => b.startedAt - a.startedAt)
    .map((turn) => (
      <Option
        key={turn.id}
        threadId={threadId}
        scope={{ kind: 'turn', turnId: turn.id }}
        label={labelOf(state, turn.id)}
        detail={detailOf(turn)}
      />
    ))
}

export function ScopePicker({ threadId, scope }: { threadId: ThreadId; scope: ChangeScope }) {
  const label = useThread(threadId, (state) =>
    scope.kind === 'turn' ? labelOf(state, scope.turnId) : names[scope.kind],
  )
  return (
    <Menu.Root>
      <Menu.Trigger className="chip review-scope" aria-label={`Scope: ${label}`} title={label}>
        <span className="clip">{label}</span>
        <ChevronDown />
      </Menu.Trigger>
      <ChoiceMenu value={keyOfScope(scope)}>
        <Option
          threadId={threadId}
          scope={{ kind: 'thread' }}
          label={names.thread}
          detail="What the agent changed here, by patch or by command"
        />
        <Option
          threadId={threadId}
          scope={{ kind: 'uncommitted' }}
          label={names.uncommitted}
          detail="All that differs from the last commit, your own edits too"
        />
        <TurnOptions threadId={threadId} />
      </ChoiceMenu>
    </Menu.Root>
  )
}
