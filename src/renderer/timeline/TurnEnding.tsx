import { memo } from 'react'
import type { ThreadId } from '../../shared/ids.ts'
import type { Turn, TurnStatus } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { Spinner } from '../ui/Spinner.tsx'

const endings: Record<Exclude<TurnStatus, 'running' | 'completed'>, { title: string; tone: string }> = {
  failed: { title: 'The turn failed', tone: 'bad' },
  stopped: { title: 'You stopped this turn', tone: 'soft' },
  interrupted: { title: 'Warrant ended during this turn', tone: 'warn' },
  paused: { title: 'The turn is paused', tone: 'warn' },
}

function Working({ threadId }: { threadId: ThreadId }) {
  const waiting = useApp(({ approvals }) => approvals.some((approval) => approval.threadId === threadId))
  return waiting ? null : (
    <p className="turn-working row soft">
      <Spinner />
      Working
    </p>
  )
}

export const TurnEnding = memo(function TurnEnding({
  threadId,
  turn,
  latest,
}: {
  threadId: ThreadId
  turn: Turn
  latest: boolean
}) {
  if (turn.status === 'completed') return null
  if (turn.status === 'running') return <Working threadId={threadId} />
  const { title, tone } = endings[turn.status]
  return (
    <article className="turn-ending row" aria-label={title}>
      <div className="fill">
        <b className={tone}>{title}</b>
        {turn.error && <p className="soft prose">{turn.error}</p>}
      </div>
      {latest && <Button onClick={() => attempt(call('turn/continue', { threadId }))}>Continue</Button>}
    </article>
  )
})
