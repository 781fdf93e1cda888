import { ArrowUpRight, Bot } from 'lucide-react'
import type { Receipt } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { enterThread } from '../../state/threadActions.ts'
import { IconButton } from '../../ui/Button.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { Findings, FilesLine, NoticeLines, isPast, type Standing, VerdictLine, lookOf } from '../receipts/index.ts'
import { Progress, Step, type StepProps } from './Step.tsx'

const useChild = (threadId: ThreadId) => useApp(({ threads }) => threads.find(({ id }) => id === threadId))

function State({ body: { threadId, receipt, role }, status }: StepProps<'child_agent'>) {
  const child = useChild(threadId)
  const asking = useApp(({ approvals }) => approvals.some((approval) => approval.threadId === threadId))
  if (status === 'in_progress') {
    if (asking) return <span className="warn">needs you</span>
    if (child?.waiting) return 'waiting for its turn'
    if (child?.checking) return 'checking'
    return child?.progress ? `working · ${child.progress.done} of ${child.progress.total}` : 'working'
  }
  if (status !== 'completed') return status === 'failed' ? 'failed' : 'stopped'
  if (!receipt || (role === 'explorer' && receipt.verdict === 'unchanged')) return 'answered'
  const { title, tone } = lookOf(childStanding(receipt, child))
  return <span className={tone}>{title}</span>
}

/** The child's own verdict, for as long as the child is listed. */
const childStanding = (receipt: Receipt, child: Thread | undefined): Standing =>
  child?.receipt ? { ...child.receipt, present: true } : { ...receipt, present: false }

function ChildReceipt({ threadId, receipt }: { threadId: ThreadId; receipt: Receipt }) {
  const child = useChild(threadId)
  // Once the child's verdict has moved on, the report's lines no longer explain it.
  const past = child?.receipt?.reason !== receipt.reason || isPast(receipt, child.receipt.verdict)
  return (
    <ul className="receipt-lines" aria-label="Its receipt">
      <li>
        <VerdictLine standing={childStanding(receipt, child)} />
      </li>
      <Findings threadId={threadId} receipt={receipt} past={past} />
      {receipt.changedCount > 0 && <FilesLine receipt={receipt} />}
      <NoticeLines notes={receipt.notes} />
    </ul>
  )
}

export function ChildStep({ body, status }: StepProps<'child_agent'>) {
  const { threadId, role, task, answer, receipt } = body
  return (
    <Step
      label="Child agent"
      failed={status === 'failed'}
      icon={<Progress status={status} done={Bot} />}
      summary={
        <span className="clip">
          <span className="soft">{role === 'writer' ? 'Writer' : 'Explorer'} ·</span> {task}
        </span>
      }
      aside={<State body={body} status={status} />}
      action={
        <IconButton
          icon={ArrowUpRight}
          label="Open its thread"
          onClick={() => attempt(call('thread/read', { threadId }).then(enterThread))}
        />
      }
      details={
        <div className="step-box card">
          <p className="soft prose">{task}</p>
          {answer && <Markdown text={answer} />}
          {receipt && receipt.verdict !== 'unchanged' && <ChildReceipt threadId={threadId} receipt={receipt} />}
        </div>
      }
    />
  )
}
