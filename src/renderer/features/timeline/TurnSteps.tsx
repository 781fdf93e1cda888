import {
  ArrowUpRight,
  Bot,
  Circle,
  CircleCheck,
  CircleDot,
  GitMerge,
  ListChecks,
  RotateCw,
  StickyNote,
} from 'lucide-react'
import type { Receipt } from '../../../shared/evidence.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { BodyOf } from '../../../shared/items.ts'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { useListedThread, useRequest } from '../../state/appState.ts'
import { enterThread } from '../../state/threads.ts'
import { IconButton } from '../../ui/Button.tsx'
import { useNow } from '../../ui/clock.ts'
import { counted, dotted } from '../../ui/format.ts'
import { Literal } from '../../ui/Literal.tsx'
import { FileLink } from '../../ui/text/Links.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { FilesLine, Findings, isPast, lookOf, NoticeLines, type Standing, VerdictLine } from '../receipts/index.ts'
import { Step, type StepProps } from './Step.tsx'

const marks = {
  pending: <Circle className="soft" aria-label="To do" />,
  in_progress: <CircleDot className="accent" aria-label="In progress" />,
  completed: <CircleCheck className="good" aria-label="Done" />,
}

export function PlanStep({ body: { steps, explanation }, currentPlan }: StepProps<'todo_list'>) {
  const done = steps.filter(({ status }) => status === 'completed').length
  const active = currentPlan ? undefined : steps.find(({ status }) => status === 'in_progress')
  return (
    <Step
      label="Plan"
      icon={ListChecks}
      summary={dotted('Plan', `${done} of ${steps.length}`, active?.step)}
      openByDefault={currentPlan}
      details={
        <>
          {explanation && <p className="soft prose">{explanation}</p>}
          <ol className="plan">
            {steps.map(({ step, status }, index) => (
              <li key={index} className={status === 'in_progress' ? 'remark' : 'remark soft'}>
                {marks[status]}
                <span className="prose">{step}</span>
              </li>
            ))}
          </ol>
        </>
      }
    />
  )
}

export function NoteStep({ body: { scope, text } }: StepProps<'note'>) {
  const details = <p className="prose">{text}</p>
  return (
    <Step label="Note" icon={StickyNote} summary={`Noted: ${text}`} outcome={`for this ${scope}`} details={details} />
  )
}

function Countdown({ at, verb }: { at: number; verb: string }) {
  const seconds = Math.ceil((at - useNow(250)) / 1000)
  // A timer is not read out at each tick, as the rest of the log would be.
  return (
    <b className="fixed warn" role="timer">
      {seconds > 0 ? `${verb} in ${seconds} s` : verb}
    </b>
  )
}

export function RetryStep({ body: { cause, attempt, of, at }, status }: StepProps<'retry'>) {
  const waiting = status === 'in_progress'
  // Attempt 0 waits out another thread's rate limit, so nothing of this one has failed.
  const [doing, done, undone] =
    attempt === 0 ? ['Going on', 'Waited', 'Stopped waiting'] : ['Retrying', 'Retried', 'Not retried']
  return (
    <Step
      label="Retry"
      icon={<RotateCw className={waiting ? 'warn' : 'soft'} />}
      summary={waiting ? <Countdown at={at} verb={doing} /> : `${status === 'completed' ? done : undone} · ${cause}`}
      outcome={attempt > 0 && `attempt ${attempt} of ${of}`}
      openByDefault={waiting}
      details={<p className="soft prose">{cause}</p>}
    />
  )
}

function Outcome({ method, branch, child }: BodyOf<'landing'>) {
  if (child) return `Took in the work of “${child.title}”`
  if (method === 'apply' || branch === null) return 'Applied to the project as uncommitted changes'
  return (
    <>
      {method === 'merge' ? 'Merged' : 'Squashed'} into <Literal text={branch} />
    </>
  )
}

export function LandingStep({ body, status }: StepProps<'landing'>) {
  const { paths, revision } = body
  const files = (
    <ul className="receipt-text" aria-label="Files">
      {paths.map((path) => (
        <li key={path}>
          <FileLink target={{ path, line: 1 }}>
            <Literal text={path} />
          </FileLink>
        </li>
      ))}
    </ul>
  )
  const unfinished = status === 'in_progress' ? 'Bringing the work home' : 'The work was not brought home'
  return (
    <Step
      label="Landing"
      status={status}
      icon={GitMerge}
      summary={<span className="clip">{status === 'completed' ? <Outcome {...body} /> : unfinished}</span>}
      outcome={dotted(counted(paths.length, 'file'), revision)}
      details={paths.length > 0 && files}
    />
  )
}

function State({ body: { threadId, receipt, role }, status }: Pick<StepProps<'child_agent'>, 'body' | 'status'>) {
  const child = useListedThread(threadId)
  const asking = useRequest(threadId)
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
  const child = useListedThread(threadId)
  // Once the child's verdict has moved on, the report's lines no longer explain it.
  const past = child?.receipt?.reason !== receipt.reason || isPast(receipt, child.receipt.verdict)
  return (
    <ul className="receipt-lines grid gap-4" aria-label="Its receipt">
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
  const open = () => showFailure(call('thread/read', { threadId }).then(enterThread))
  return (
    <Step
      label="Child agent"
      status={status}
      icon={Bot}
      summary={
        <span className="clip">
          <span className="soft">{role === 'writer' ? 'Writer' : 'Explorer'} ·</span> {task}
        </span>
      }
      outcome={<State body={body} status={status} />}
      action={<IconButton icon={ArrowUpRight} label="Open its thread" onClick={open} />}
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
