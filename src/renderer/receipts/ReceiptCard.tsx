import { type Receipt, verdictNow } from '../../shared/evidence.ts'
import { filesKey, type Thread, type Turn } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { Button } from '../ui/Button.tsx'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'
import { ForkFromHere } from '../undo/ForkButtons.tsx'
import { ReceiptActions } from './ReceiptActions.tsx'
import { CheckLine, FilesLine, NoteLines } from './ReceiptLines.tsx'
import { TurnFacts } from './TurnFacts.tsx'
import { verdicts } from './verdicts.ts'
import { reasonNow } from './wording.ts'
import './receipts.css'

interface Props {
  thread: Thread
  turn: Turn
}

function Foot({ thread, turn }: Props) {
  return (
    <div className="receipt-foot row">
      <div className="fill soft">
        {turn.receipt?.verdict === 'unchanged' && turn.kind !== 'landing' && `${verdicts.unchanged.title} · `}
        <TurnFacts turn={turn} />
      </div>
      {!thread.archived && <ForkFromHere threadId={thread.id} turnId={turn.id} />}
    </div>
  )
}

function Card({ thread, turn, receipt }: Props & { receipt: Receipt }) {
  const files = useApp((app) => app.files[filesKey(thread)])
  const { busy, problem, run } = useAction()
  const verdict = verdictNow(receipt, files)
  const { title, tone, icon: Icon } = verdicts[verdict]
  const moved = files !== undefined && receipt.snapshot !== null && files !== receipt.snapshot
  return (
    <article className="receipt card" aria-label="Receipt">
      <div className="receipt-head row wrap">
        <p className="receipt-verdict remark">
          <Icon className={tone} />
          <span className="fill receipt-text">
            <b className={tone}>{title}</b>
            {turn.undo === 'undone' && <span className="chip">Undone</span>}{' '}
            <span className="soft prose">{reasonNow(receipt, files)}</span>
          </span>
        </p>
        <div className="end row">
          {verdict === 'stale' && !thread.archived && (
            <Button
              disabled={busy || thread.state === 'running'}
              onClick={() => run(() => call('checks/rerun', { turnId: turn.id }))}
            >
              Rerun checks
            </Button>
          )}
          <ReceiptActions thread={thread} turn={turn} />
        </div>
      </div>
      <Problem message={problem} />
      <ul className="receipt-lines">
        {receipt.checks.map((check) => (
          <CheckLine key={check.itemId} check={check} moved={moved} />
        ))}
        {receipt.changedCount > 0 && <FilesLine receipt={receipt} />}
        <NoteLines notes={receipt.notes} />
      </ul>
      <Foot thread={thread} turn={turn} />
    </article>
  )
}

/** What ends every turn. With nothing to verify, it is one quiet line. */
export function ReceiptCard({ thread, turn }: Props) {
  const { receipt } = turn
  if (receipt && receipt.verdict !== 'unchanged') return <Card thread={thread} turn={turn} receipt={receipt} />
  return (
    <article className="receipt-quiet" aria-label={receipt ? 'Receipt' : 'End of the turn'}>
      {receipt && (
        <ul className="receipt-lines">
          {turn.kind === 'landing' &&
            receipt.checks.map((check) => <CheckLine key={check.itemId} check={check} moved={false} />)}
          <NoteLines notes={receipt.notes} />
        </ul>
      )}
      <Foot thread={thread} turn={turn} />
    </article>
  )
}
