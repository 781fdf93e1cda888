import { useId } from 'react'
import type { Receipt } from '../../../shared/evidence.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { useAction } from '../../connection/problems.ts'
import { Problem } from '../../ui/Problem.tsx'
import { ForkFromHere } from '../undo/index.ts'
import { type ReceiptControls, ActiveReceipt } from './activeReceipt.ts'
import { Findings } from './Findings.tsx'
import { NextSteps } from './NextSteps.tsx'
import { ReceiptActions } from './ReceiptActions.tsx'
import { FilesLine, NoticeLines, OriginLine } from './ReceiptLines.tsx'
import { isPast, type Standing, standingOf } from './standing.ts'
import { TurnFacts } from './TurnFacts.tsx'
import { VerdictLine } from './VerdictLine.tsx'
import { verdicts } from './verdicts.ts'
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

function Card({ thread, turn, receipt, standing }: Props & { receipt: Receipt; standing: Standing }) {
  const id = useId()
  const action = useAction()
  const past = isPast(receipt, standing.present ? standing.verdict : undefined)

  const run: ReceiptControls['run'] = (act) => {
    // The button is about to go, and would take the keyboard's place with it.
    document.getElementById(id)?.focus({ preventScroll: true })
    action.run(act)
  }
  const compare = () => run(() => call('checks/run', { threadId: thread.id, what: 'compare' }))
  const disabled = action.busy || thread.state === 'running'
  const reviewing = standing.present && !thread.archived ? { turnId: turn.id, disabled, run, compare } : null

  return (
    <article id={id} tabIndex={-1} className="receipt card" aria-label="Receipt">
      <div className="receipt-head row wrap">
        <VerdictLine standing={standing}>{turn.undo === 'undone' && <span className="chip">Undone</span>}</VerdictLine>
        <div className="end row">
          <ReceiptActions thread={thread} turn={turn} />
        </div>
      </div>
      <ul className="receipt-lines">
        <OriginLine receipt={receipt} at={turn.startedAt} />
        <ActiveReceipt value={past ? null : reviewing}>
          <Findings threadId={thread.id} receipt={receipt} past={past} />
        </ActiveReceipt>
        {receipt.changedCount > 0 && <FilesLine receipt={receipt} />}
        <NoticeLines notes={receipt.notes} />
      </ul>
      {reviewing && <NextSteps thread={thread} receipt={receipt} verdict={standing.verdict} reviewing={reviewing} />}
      <Problem message={action.problem} />
      <Foot thread={thread} turn={turn} />
    </article>
  )
}

/** What ends every turn. With nothing to verify, it is one quiet line. */
export function ReceiptCard({ thread, turn, latest }: Props & { latest: boolean }) {
  const { receipt } = turn
  const undoable = turn.undo === 'ready' || turn.undo === 'undone'
  const standing = receipt && standingOf(receipt, turn.id, thread.receipt, latest)
  if (receipt && standing && (receipt.verdict !== 'unchanged' || standing.verdict !== 'unchanged' || undoable))
    return <Card thread={thread} turn={turn} receipt={receipt} standing={standing} />
  return (
    <article className="receipt-quiet" aria-label={receipt ? 'Receipt' : 'End of the turn'}>
      {receipt && (
        <ul className="receipt-lines">
          {turn.kind === 'landing' && <Findings threadId={thread.id} receipt={receipt} past={!latest} />}
          <NoticeLines notes={receipt.notes} />
        </ul>
      )}
      <Foot thread={thread} turn={turn} />
    </article>
  )
}
