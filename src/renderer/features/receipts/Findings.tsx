import { Check, ChevronRight, Files, GitCompareArrows, Info } from 'lucide-react'
import { type ReactNode, use } from 'react'
import { type Proof, type Receipt, type ReceiptCheck, type TestCounts, TestStatus } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { useOpen } from '../../state/opened.ts'
import { Button } from '../../ui/Button.tsx'
import { LineCounts } from '../../ui/diff/Diff.tsx'
import { counted, dotted, formatCount, formatMoment } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { ActiveReceipt, GroupLine } from './GroupLine.tsx'
import { noneWeakened } from './groups.ts'
import { isOfUncommitted, lookOf, predatesProof, type Standing } from './standing.ts'
import { RunOutput, stateLooks } from './TestDialog.tsx'
import './receipts.css'

/** `children` stand between the verdict and its reason. */
export function VerdictLine({ standing, children }: { standing: Standing; children?: ReactNode }) {
  const { title, tone, icon: Icon } = lookOf(standing)
  return (
    <p className="receipt-verdict remark">
      <Icon className={tone} />
      <span className="fill receipt-text">
        <b className={tone}>{title}</b>
        {children} <span className={standing.present ? 'prose' : 'soft prose'}>{standing.reason}</span>
      </span>
    </p>
  )
}

function outcomeOf({ state, exitCode, current }: ReceiptCheck): string {
  if (state === 'waiting' || state === 'running') return state
  if (state === 'unfinished') return 'did not finish'
  const outcome = state === 'failed' && exitCode ? `failed with exit ${exitCode}` : state
  return current ? outcome : `${outcome} before the last edit`
}

function countsOf(tests: TestCounts): string {
  if (tests.failed + tests.skipped === 0) return counted(tests.passed, 'test')
  return TestStatus.options
    .filter((status) => tests[status] > 0)
    .map((status) => `${formatCount(tests[status])} ${status}`)
    .join(', ')
}

function CheckLine({ threadId, check, past }: { threadId: ThreadId; check: ReceiptCheck; past: boolean }) {
  const { command, folder, state, tests, required, cause, runId } = check
  const [open, toggle] = useOpen(`output of ${command} in ${folder}`, false)
  const { icon: Icon, tone } = stateLooks[state]
  const line = (
    <>
      <Icon className={past || !check.current ? 'soft' : tone} />
      <span className="fill receipt-words">
        <Literal text={command} clip />{' '}
        {folder && (
          <span className="soft clip">
            in <Literal text={folder} clip />{' '}
          </span>
        )}
        <span className="receipt-outcome soft">
          {outcomeOf(check)}
          {runId && <ChevronRight className="chevron" />}
        </span>{' '}
        <small className="soft">{dotted(tests && countsOf(tests), required && 'required')}</small>
      </span>
    </>
  )
  return (
    <li>
      {runId ? (
        <button
          type="button"
          className="receipt-check remark hoverable"
          title="Show its output"
          aria-expanded={open}
          onClick={toggle}
        >
          {line}
        </button>
      ) : (
        <div className="receipt-check remark">{line}</div>
      )}
      {cause && <p className="receipt-under soft prose">{cause}</p>}
      {open && runId && (
        <div className="receipt-under">
          <RunOutput threadId={threadId} runId={runId} running={state === 'running'} />
        </div>
      )}
    </li>
  )
}

function NotCompared({ reason, canRun }: NonNullable<Proof['notCompared']>) {
  const reviewing = use(ActiveReceipt)
  return (
    <li className="remark soft">
      <GitCompareArrows />
      <span className="fill prose">{reason}</span>
      {reviewing && canRun && (
        <Button disabled={reviewing.disabled} onClick={reviewing.compare}>
          Compare now
        </Button>
      )}
    </li>
  )
}

interface Props {
  threadId: ThreadId
  receipt: Pick<Receipt, 'checks' | 'proof'>
  past: boolean
}

/** The lines of a receipt that tell what the checks and the comparisons found. */
export function Findings({ threadId, receipt: { checks, proof }, past }: Props) {
  return (
    <>
      {checks.map((check, index) => (
        <CheckLine key={index} threadId={threadId} check={check} past={past} />
      ))}
      {proof?.groups.map(({ group, tests, total }) => (
        <GroupLine key={group} place={{ threadId, proofId: proof.id, group }} tests={tests} total={total} past={past} />
      ))}
      {proof && noneWeakened(proof) && (
        <li className={past ? 'remark soft' : 'remark'}>
          <Check className={past ? undefined : 'good'} />
          None removed, skipped or weakened
        </li>
      )}
      {proof?.notCompared && <NotCompared {...proof.notCompared} />}
    </>
  )
}

const NAMED_AT_FIRST = 3

/** Says what a receipt is of, where that is not the thread's work as Warrant checks it today. */
export function OriginLine({ receipt, at }: { receipt: Receipt; at: number }) {
  if (!predatesProof(receipt) && !isOfUncommitted(receipt)) return null
  const time = formatMoment(at)
  return (
    <li className="remark soft">
      <Info />
      {isOfUncommitted(receipt)
        ? `Of the uncommitted changes on ${time}, whoever made them.`
        : 'This is history from an earlier version of Warrant, and no proof.'}
    </li>
  )
}

export function FilesLine({ receipt }: { receipt: Receipt }) {
  const [all, showAll] = useOpen('files', false)
  const named = all ? receipt.changed : receipt.changed.slice(0, NAMED_AT_FIRST)
  const more = `and ${formatCount(Math.max(receipt.changedCount, receipt.changed.length) - named.length)} more`
  return (
    <li className="remark">
      <Files className="soft" />
      <span className="fill receipt-text receipt-words receipt-files">
        {named.map((path) => (
          <Literal key={path} text={path} />
        ))}
        {named.length < receipt.changed.length ? (
          <button type="button" className="accent" onClick={showAll}>
            {more}
          </button>
        ) : (
          named.length < receipt.changedCount && <span className="soft">{more}</span>
        )}
      </span>
      <small className="soft">
        {counted(receipt.changedCount, 'file')} · <LineCounts change={receipt} />
      </small>
    </li>
  )
}

export function NoticeLines({ notes }: Pick<Receipt, 'notes'>) {
  return notes.map(({ kind, text }) => (
    <li key={text} className="remark soft">
      <Info className={['snapshot', 'unkept', 'git'].includes(kind) ? 'warn' : undefined} />
      <span className="fill receipt-text prose">{text}</span>
    </li>
  ))
}
