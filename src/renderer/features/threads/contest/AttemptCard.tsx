import type { Attempt, Thread } from '../../../../shared/threads.ts'
import { useApp } from '../../../state/appState.ts'
import { showThread } from '../../../state/view.ts'
import { Button } from '../../../ui/Button.tsx'
import { LineCounts } from '../../../ui/LineCounts.tsx'
import { counted, costOf } from '../../../ui/numbers.ts'
import { formatDuration } from '../../../ui/time.ts'
import { Findings, isPast, verdicts } from '../../receipts/index.ts'
import { useMarkRead } from '../history/unread.ts'
import { NeedsYouIcon, StateIcon } from '../StateIcon.tsx'
import { endingOf } from '../wording.ts'

/** More than the few lines that a card shows. */
const ANSWER_CHARS = 1000

function doingOf(thread: Thread): string {
  if (thread.waiting) return 'Waiting'
  if (thread.checking) return 'Checking'
  return thread.state === 'running' ? 'Working' : endingOf(thread)
}

function Outcome({ thread }: { thread: Thread }) {
  const { state, receipt, progress } = thread
  const asks = useApp(({ approvals }) => approvals.some(({ threadId }) => threadId === thread.id))
  // A required check that keeps failing fails the turn too, and is the better explanation.
  const judged = state === 'completed' || (state === 'failed' && receipt?.verdict === 'failing')
  const look = judged && receipt && verdicts[receipt.verdict]
  return (
    <div>
      <b className={look ? `row ${look.tone}` : 'row'}>
        {asks ? <NeedsYouIcon /> : look ? <look.icon /> : <StateIcon thread={thread} />}
        {asks ? 'Needs you' : look ? look.title : doingOf(thread)}
      </b>
      <small className="soft prose">
        {state === 'running' ? progress && `${progress.done} of ${counted(progress.total, 'step')}` : receipt?.reason}
      </small>
    </div>
  )
}

function Checks({ thread, receipt }: Pick<Attempt, 'thread' | 'receipt'>) {
  if (thread.state === 'running')
    return <span className="soft">{thread.checking ? 'The checks are running' : 'The checks run when it ends'}</span>
  if (!receipt?.checks.length) return <span className="soft">No check ran</span>
  return (
    <ul className="receipt-lines">
      <Findings threadId={thread.id} receipt={receipt} past={isPast(receipt, thread.receipt?.verdict)} />
    </ul>
  )
}

interface Props {
  attempt: Attempt
  /** As it is now, which is fresher than the attempt's own copy. */
  thread: Thread
  name: string
  leads: boolean
  /** Null when there is no other attempt to prefer it to. */
  onKeep: (() => void) | null
}

export function AttemptCard({ attempt, thread, name, leads, onKeep }: Props) {
  useMarkRead(thread)
  const { model, receipt, files, durationMs, answer } = attempt
  return (
    <article className="attempt card" aria-label={name} data-leads={leads}>
      <header className="row">
        <h2>{name}</h2>
        {leads && <span className="end chip accent">best evidence</span>}
        {thread.archived && <span className="end chip">archived</span>}
      </header>
      <Outcome thread={thread} />
      <div>
        <Checks thread={thread} receipt={receipt} />
      </div>
      <dl>
        <dt>Model</dt>
        <dd className="clip" title={model}>
          {model}
        </dd>
        <dt>Changes</dt>
        <dd>
          {counted(files, 'file')} <LineCounts change={attempt} />
        </dd>
        <dt>Time</dt>
        <dd>{formatDuration(durationMs)}</dd>
        <dt>Cost</dt>
        <dd>{costOf(thread.usage)}</dd>
      </dl>
      <div>
        <p className="attempt-answer clamp prose soft">{answer.slice(0, ANSWER_CHARS) || 'No answer yet.'}</p>
      </div>
      <footer className="row">
        <Button onClick={() => showThread(thread)}>Open</Button>
        {onKeep && (
          <Button look={leads ? 'primary' : 'plain'} onClick={onKeep}>
            Keep this one
          </Button>
        )}
      </footer>
    </article>
  )
}
