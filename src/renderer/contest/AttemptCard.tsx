import type { Attempt, Thread } from '../../shared/threads.ts'
import { LineCounts } from '../changes/LineCounts.tsx'
import { useApp } from '../connection/appState.ts'
import { useMarkRead } from '../history/unread.ts'
import { CheckLine } from '../receipts/ReceiptLines.tsx'
import { verdicts } from '../receipts/verdicts.ts'
import { showThread } from '../shell/view.ts'
import { NeedsYouIcon, StateIcon, useVerdict } from '../threads/StateIcon.tsx'
import { endingOf } from '../threads/ending.ts'
import { Button } from '../ui/Button.tsx'
import { counted } from '../ui/numbers.ts'
import { formatDuration } from '../ui/time.ts'
import { costOf } from '../usage/wording.ts'

/** More than the few lines that a card shows. */
const ANSWER_CHARS = 1000

function Outcome({ thread, receipt }: Pick<Attempt, 'thread' | 'receipt'>) {
  const asks = useApp(({ approvals }) => approvals.some(({ threadId }) => threadId === thread.id))
  const verdict = useVerdict({ ...thread, receipt })
  // A required check that keeps failing fails the turn too, and is the better explanation.
  const look = (thread.state === 'completed' || verdict === 'failing') && verdict && verdicts[verdict]
  const running = thread.state === 'running'
  const doing = asks ? 'Needs you' : thread.waiting ? 'Waiting' : running ? 'Working' : endingOf(thread)
  return (
    <div>
      <b className={look ? `row ${look.tone}` : 'row'}>
        {asks ? <NeedsYouIcon /> : look ? <look.icon /> : <StateIcon thread={thread} verdict={verdict} />}
        {look ? look.title : doing}
      </b>
      <small className="soft prose">
        {running
          ? thread.progress && `${thread.progress.done} of ${counted(thread.progress.total, 'step')}`
          : receipt?.reason}
      </small>
    </div>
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
      <Outcome thread={thread} receipt={receipt} />
      <div>
        {receipt && receipt.checks.length > 0 ? (
          <ul className="attempt-checks">
            {receipt.checks.map((check) => (
              <CheckLine key={check.itemId} check={{ ...check, required: false }} moved={false} />
            ))}
          </ul>
        ) : (
          <span className="soft">{thread.state === 'running' ? 'Checks count when it ends' : 'No check ran'}</span>
        )}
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
