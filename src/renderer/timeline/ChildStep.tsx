import { ArrowUpRight, Bot } from 'lucide-react'
import { verdictNow } from '../../shared/evidence.ts'
import type { BodyOf, ItemStatus } from '../../shared/items.ts'
import { filesKey } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { CheckLine, FilesLine, NoteLines } from '../receipts/ReceiptLines.tsx'
import { verdicts } from '../receipts/verdicts.ts'
import { enterThread } from '../threads/actions.ts'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { Markdown } from './Markdown.tsx'
import { Progress } from './Progress.tsx'
import { Step } from './Step.tsx'

interface Props {
  body: BodyOf<'child_agent'>
  status: ItemStatus
}

function State({ body: { threadId, receipt, role }, status }: Props) {
  const child = useApp(({ threads }) => threads.find(({ id }) => id === threadId))
  const asking = useApp(({ approvals }) => approvals.some((approval) => approval.threadId === threadId))
  const files = useApp((app) => child && app.files[filesKey(child)])
  if (status === 'in_progress') {
    if (asking) return <span className="warn">needs you</span>
    if (child?.waiting) return 'waiting for its turn'
    return child?.progress ? `working · ${child.progress.done} of ${child.progress.total}` : 'working'
  }
  if (status !== 'completed') return status === 'failed' ? 'failed' : 'stopped'
  if (!receipt || (role === 'explorer' && receipt.verdict === 'unchanged')) return 'answered'
  const { title, tone } = verdicts[verdictNow(receipt, files)]
  return <span className={tone}>{title}</span>
}

export function ChildStep({ body, status }: Props) {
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
      note={<State body={body} status={status} />}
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
          {receipt && receipt.verdict !== 'unchanged' && (
            <ul className="receipt-lines" aria-label="Its receipt">
              <li className="soft prose">
                <b className={verdicts[receipt.verdict].tone}>{verdicts[receipt.verdict].title}</b> {receipt.reason}
              </li>
              {receipt.checks.map((check) => (
                <CheckLine key={check.itemId} check={check} moved={false} />
              ))}
              {receipt.changedCount > 0 && <FilesLine receipt={receipt} />}
              <NoteLines notes={receipt.notes} />
            </ul>
          )}
        </div>
      }
    />
  )
}
