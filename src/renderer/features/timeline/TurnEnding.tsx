import { Hourglass } from 'lucide-react'
import { memo } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import { limits } from '../../../shared/limits.ts'
import type { Thread, Turn, TurnStatus } from '../../../shared/threads.ts'
import { call, useAction } from '../../connection/calls.ts'
import { useRequest } from '../../state/appState.ts'
import { useOffered } from '../../state/commands.ts'
import { useThread } from '../../state/threadState.ts'
import { inOrder } from '../../state/turns.ts'
import { Button } from '../../ui/Button.tsx'
import { Problem, Spinner } from '../../ui/Status.tsx'
import { RemedyButton } from '../models/index.ts'
import { LiveReceipt, ReceiptCard } from '../receipts/index.ts'
import { resumptionsOf } from './resumption.ts'

interface Props {
  thread: Thread
  turn: Turn
  latest: boolean
}

const endings: Record<Exclude<TurnStatus, 'running' | 'completed'>, { title: string; tone: string }> = {
  failed: { title: 'The turn failed', tone: 'bad' },
  stopped: { title: 'You stopped this turn', tone: 'soft' },
  interrupted: { title: 'Warrant ended during this turn', tone: 'warn' },
  paused: { title: 'The turn is paused', tone: 'warn' },
}

const doing: Record<Turn['kind'], string> = {
  work: 'Working',
  compact: 'Working',
  checks: 'Running the checks',
  landing: 'Bringing the work home',
}

function Waiting() {
  return (
    <output className="turn-working remark soft">
      <Hourglass />
      Waiting, because {limits.runningTurns} turns are running. This one starts when another ends.
    </output>
  )
}

function Working({ threadId, kind }: { threadId: ThreadId; kind: Turn['kind'] }) {
  const asking = useRequest(threadId)
  const saidAlready = useThread(threadId, ({ items }) => {
    const last = items.at(-1)
    return last?.status === 'in_progress' && (last.body.type === 'retry' || last.body.type === 'compaction')
  })
  return asking || saidAlready ? null : (
    <p className="turn-working row soft">
      <Spinner />
      {doing[kind]}
    </p>
  )
}

function Resume({ threadId, failed }: { threadId: ThreadId; failed: boolean }) {
  const { compact, work } = resumptionsOf(inOrder(useThread(threadId, ({ turns }) => turns)))
  const again = failed ? 'Retry' : 'Continue'
  const { busy, problem, run } = useAction()
  const button = (label: string, method: 'turn/continue' | 'thread/compact') => (
    <Button disabled={busy} onClick={() => run(() => call(method, { threadId }))}>
      {label}
    </Button>
  )
  return (
    <>
      <div className="row">
        {compact && button(work ? 'Retry compaction' : again, 'thread/compact')}
        {work && button(compact ? 'Continue' : again, 'turn/continue')}
      </div>
      <Problem message={problem} />
    </>
  )
}

function LandAgain() {
  const land = useOffered((offered) => offered['thread/land'])
  return land && <Button onClick={land}>Try again…</Button>
}

export const TurnEnding = memo(function TurnEnding({ thread, turn, latest }: Props) {
  const { id: threadId } = thread
  // A landing runs checks too, though no message can cancel those.
  const checking = useThread(threadId, (state) => turn.status === 'running' && state.checking !== null)
  if (checking || (turn.status === 'running' && thread.checking)) return <LiveReceipt threadId={threadId} />
  if (turn.status === 'running') return thread.waiting ? <Waiting /> : <Working threadId={threadId} kind={turn.kind} />
  const landing = turn.kind === 'landing'
  const ending = turn.status === 'completed' ? null : endings[turn.status]
  const title = landing && turn.status === 'failed' ? 'The work was not brought home' : ending?.title
  const canGoOn = latest && !thread.archived
  // A compaction or a rerun of checks leaves the thread as the turn before it did.
  const unfinished =
    canGoOn && !landing && !ending && turn.kind !== 'work' && !['new', 'completed', 'running'].includes(thread.state)
  return (
    <>
      {ending && (
        <article className="turn-ending box row wrap" aria-label={title}>
          <div className="fill">
            <b className={ending.tone}>{title}</b>
            {turn.error && <p className="soft prose">{turn.error}</p>}
          </div>
          {canGoOn && turn.remedy && <RemedyButton thread={thread} remedy={turn.remedy} problem={turn.error ?? ''} />}
          {canGoOn && (landing ? <LandAgain /> : <Resume threadId={threadId} failed={turn.status === 'failed'} />)}
        </article>
      )}
      <ReceiptCard thread={thread} turn={turn} latest={latest} />
      {unfinished && (
        <article className="turn-ending box row wrap" aria-label="The work before this is unfinished">
          <span className="fill soft">The work before this is unfinished.</span>
          <Resume threadId={threadId} failed={false} />
        </article>
      )}
    </>
  )
})
