import { Fragment, useId, useState } from 'react'
import type { Receipt, Verdict } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Reversal } from '../../../shared/review.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import { showFailure, call, useAction } from '../../connection/calls.ts'
import { useProject, useRequest } from '../../state/appState.ts'
import { useThread } from '../../state/threadState.ts'
import { focusComposer, showTab } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { costOf, formatDuration, formatRoughly, formatShare } from '../../ui/format.ts'
import { withKeys } from '../../ui/keyboard.tsx'
import { Problem, Spinner } from '../../ui/Status.tsx'
import { setScope } from '../review/index.ts'
import { ForkFromHere, UndoDialog } from '../undo/index.ts'
import { ChecksDialog } from './ChecksDialog.tsx'
import { FilesLine, Findings, NoticeLines, OriginLine, VerdictLine } from './Findings.tsx'
import { ActiveReceipt, type ReceiptControls } from './GroupLine.tsx'
import { hasGroup } from './groups.ts'
import { isOfUncommitted, isPast, predatesProof, type Standing, standingOf, verdicts } from './standing.ts'
import './receipts.css'

interface Props {
  thread: Thread
  turn: Turn
}

function Foot({ thread, turn }: Props) {
  return (
    <div className="receipt-foot small small-buttons row gap-4">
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
      <ul className="receipt-lines grid gap-4 optional">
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
    <article className="receipt-quiet small" aria-label={receipt ? 'Receipt' : 'End of the turn'}>
      {receipt && (
        <ul className="receipt-lines grid gap-4 optional">
          {turn.kind === 'landing' && <Findings threadId={thread.id} receipt={receipt} past={!latest} />}
          <NoticeLines notes={receipt.notes} />
        </ul>
      )}
      <Foot thread={thread} turn={turn} />
    </article>
  )
}

function TurnFacts({ turn: { kind, model, usage, startedAt, endedAt } }: { turn: Turn }) {
  const { inputTokens, cachedInputTokens, outputTokens } = usage
  const counted = inputTokens + outputTokens > 0
  const facts = [
    { work: model, compact: model, checks: 'Checks only, without the model', landing: 'Without the model' }[kind],
    endedAt !== null && formatDuration(endedAt - startedAt),
    counted && `${formatRoughly(inputTokens)} in, ${formatRoughly(outputTokens)} out`,
    counted && `${formatShare(cachedInputTokens, inputTokens)} cached`,
    (counted || usage.unpriced) && costOf(usage),
  ]
  return (
    <article className="turn-facts" aria-label="Turn usage">
      {facts.filter(Boolean).map((fact, index, all) => (
        <Fragment key={index}>
          <span>{index < all.length - 1 ? `${fact} ·` : fact}</span>
          {index < all.length - 1 && ' '}
        </Fragment>
      ))}
    </article>
  )
}

function ReceiptActions({ thread, turn }: Props) {
  const [action, setAction] = useState<Exclude<Reversal['action'], 'rewind'> | null>(null)
  const running = thread.state === 'running'

  function review(): void {
    setScope(thread.id, { kind: 'turn', turnId: turn.id })
    showTab('changes')
  }

  if (turn.undo === 'none') return null
  if (turn.undo === 'gone') return <small className="soft">Cannot be undone: its snapshots were cleared</small>
  if (turn.undo === 'inherited') return <small className="soft">Ran in the original thread</small>
  const undone = turn.undo === 'undone'
  return (
    <>
      {!thread.archived && (
        <Button
          disabled={running}
          title={running ? 'Wait for the running turn, or stop it' : undefined}
          onClick={() => setAction(undone ? 'redo' : 'undo')}
        >
          {undone ? 'Redo' : 'Undo'}
        </Button>
      )}
      <Button onClick={review}>Review</Button>
      {action && <UndoDialog action={action} turnId={turn.id} onClose={() => setAction(null)} />}
    </>
  )
}

interface NextProps {
  thread: Thread
  receipt: Receipt
  /** The present one, which may not be the receipt's own. */
  verdict: Verdict
  reviewing: ReceiptControls
}

/** What can be done about a verdict other than Verified. */
function NextSteps({ thread, receipt, verdict, reviewing: { turnId, disabled, run } }: NextProps) {
  const project = useProject(thread.projectId)
  const [choosing, setChoosing] = useState(false)
  const old = predatesProof(receipt)
  if (verdict === 'unchanged' || (verdict === 'verified' && !old)) return null
  const faulty = !old && verdict !== 'stale' && (verdict === 'failing' || hasGroup(receipt.proof, 'weakened'))
  const sendBack = () => run(() => call('checks/sendBack', { turnId }))
  const ran = receipt.checks.some(({ runId }) => runId !== null)
  const what = isOfUncommitted(receipt) ? 'uncommitted' : 'again'
  return (
    <div className="receipt-next row wrap">
      {faulty && (
        <Button
          look="primary"
          disabled={disabled}
          title="Tell the model which tests fail or were weakened"
          onClick={sendBack}
        >
          Send back to the model
        </Button>
      )}
      {!old && !ran && <Button onClick={() => setChoosing(true)}>Choose checks…</Button>}
      <Button disabled={disabled} onClick={() => run(() => call('checks/run', { threadId: thread.id, what }))}>
        {ran ? 'Run checks again' : 'Run checks'}
      </Button>
      {choosing && project && <ChecksDialog project={project} thread={thread} onClose={() => setChoosing(false)} />}
    </div>
  )
}

const stages = { checking: 'Running the project’s checks', comparing: 'Comparing with the old code and the old tests' }

/** A receipt in the making. */
export function LiveReceipt({ threadId }: { threadId: ThreadId }) {
  const progress = useThread(threadId, ({ checking }) => checking)
  const asking = useRequest(threadId)

  function stop(): void {
    focusComposer()
    showFailure(call('turn/stop', { threadId }))
  }

  return (
    <article className="receipt card" aria-label="Checks in progress">
      <div className="receipt-head row wrap">
        <p className="receipt-verdict remark">
          <Spinner />
          <span className="fill">
            <b>Checking</b>{' '}
            <span className="soft">{asking ? 'Waiting for your answer' : stages[progress?.stage ?? 'checking']}</span>
          </span>
        </p>
        <div className="end">
          <Button title={withKeys('Stop the checks', 'turn/stop')} onClick={stop}>
            Stop
          </Button>
        </div>
      </div>
      <ul className="receipt-lines grid gap-4 optional">
        {progress && <Findings threadId={threadId} receipt={progress} past={false} />}
      </ul>
    </article>
  )
}
