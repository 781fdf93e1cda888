import { memo } from 'react'
import type { ThreadId } from '../../shared/ids.ts'
import type { Turn, TurnStatus } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { useThread } from '../threads/threadState.ts'
import { Button } from '../ui/Button.tsx'
import { formatRoughly, formatShare } from '../ui/numbers.ts'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'
import { Spinner } from '../ui/Spinner.tsx'
import { formatDuration } from '../ui/time.ts'
import { costOf } from '../usage/wording.ts'
import { resumptionOf } from './resumption.ts'
import { inOrder } from './rows.ts'

interface Props {
  threadId: ThreadId
  turn: Turn
  latest: boolean
}

const endings: Record<Exclude<TurnStatus, 'running' | 'completed'>, { title: string; tone: string }> = {
  failed: { title: 'The turn failed', tone: 'bad' },
  stopped: { title: 'You stopped this turn', tone: 'soft' },
  interrupted: { title: 'Warrant ended during this turn', tone: 'warn' },
  paused: { title: 'The turn is paused', tone: 'warn' },
}

function Working({ threadId }: { threadId: ThreadId }) {
  const asking = useApp(({ approvals }) => approvals.some((approval) => approval.threadId === threadId))
  const saidAlready = useThread(threadId, ({ items }) => {
    const last = items.at(-1)
    return last?.status === 'in_progress' && (last.body.type === 'retry' || last.body.type === 'compaction')
  })
  return asking || saidAlready ? null : (
    <p className="turn-working row soft">
      <Spinner />
      Working
    </p>
  )
}

function Resume({ threadId, failed }: { threadId: ThreadId; failed: boolean }) {
  const resumption = useThread(threadId, ({ items, turns }) => resumptionOf(items, inOrder(turns)))
  const { busy, problem, run } = useAction()
  const button = (label: string, method: 'turn/continue' | 'thread/compact') => (
    <Button disabled={busy} onClick={() => run(() => call(method, { threadId }))}>
      {label}
    </Button>
  )
  return (
    <>
      {resumption === 'either' ? (
        <div className="row">
          {button('Retry compaction', 'thread/compact')}
          {button('Continue', 'turn/continue')}
        </div>
      ) : (
        button(failed ? 'Retry' : 'Continue', resumption === 'compact' ? 'thread/compact' : 'turn/continue')
      )}
      <Problem message={problem} />
    </>
  )
}

function Footer({ turn: { model, usage, startedAt, endedAt } }: { turn: Turn }) {
  const { inputTokens, cachedInputTokens, outputTokens } = usage
  const counted = inputTokens + outputTokens > 0
  const facts = [
    model,
    endedAt !== null && formatDuration(endedAt - startedAt),
    counted && `${formatRoughly(inputTokens)} in, ${formatRoughly(outputTokens)} out`,
    counted && `${formatShare(cachedInputTokens, inputTokens)} cached`,
    (counted || usage.unpriced) && costOf(usage),
  ]
  return (
    <article className="turn-footer soft prose" aria-label="Turn usage">
      {facts.filter(Boolean).join(' · ')}
    </article>
  )
}

export const TurnEnding = memo(function TurnEnding({ threadId, turn, latest }: Props) {
  if (turn.status === 'running') return <Working threadId={threadId} />
  const ending = turn.status === 'completed' ? null : endings[turn.status]
  return (
    <>
      {ending && (
        <article className="turn-ending row wrap" aria-label={ending.title}>
          <div className="fill">
            <b className={ending.tone}>{ending.title}</b>
            {turn.error && <p className="soft prose">{turn.error}</p>}
          </div>
          {latest && <Resume threadId={threadId} failed={turn.status === 'failed'} />}
        </article>
      )}
      <Footer turn={turn} />
    </>
  )
})
