import {
  Ban,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestionMark,
  Shield,
  ShieldCheck,
  StickyNote,
} from 'lucide-react'
import type { ApprovalRequest, Scope } from '../../../shared/access.ts'
import type { DraftKey, DraftKind } from '../../../shared/drafts.ts'
import type { ItemId } from '../../../shared/ids.ts'
import type { BodyOf, ItemStatus } from '../../../shared/items.ts'
import { useKept } from '../../state/kept.ts'
import { useShortPath } from '../../state/threads.ts'
import { CopyButton } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { RequestDetails, subjectOf } from '../approvals/index.ts'
import { Step, type StepProps } from './Step.tsx'

type Approval = BodyOf<'approval'>

const scopes: Record<Scope, string> = { once: 'once', thread: 'for this thread', always: 'always' }

/** The requests that ask for words rather than for leave. */
const talks: Partial<Record<ApprovalRequest['kind'], { allow: string; deny: string; icon: LucideIcon }>> = {
  question: { allow: 'You answered', deny: 'You declined', icon: MessageCircleQuestionMark },
  form: { allow: 'You answered', deny: 'You declined', icon: MessageCircleQuestionMark },
  note: { allow: 'You agreed to the note', deny: 'You declined the note', icon: StickyNote },
  plan: { allow: 'You approved the plan', deny: 'You sent the plan back', icon: ListChecks },
}

const unsentKinds: Partial<Record<ApprovalRequest['kind'], DraftKind>> = { question: 'answer', form: 'form' }

function verdictOf({ request, decision, decidedBy }: Approval, status: ItemStatus): string {
  if (!decision) return status === 'in_progress' ? 'Waiting for you' : 'Not answered'
  if (decidedBy === 'nobody') return 'Denied, with nobody to ask'
  if (decidedBy === 'rule') return decision.verdict === 'allow' ? 'A rule allowed' : 'A rule denied'
  const talk = talks[request.kind]?.[decision.verdict]
  if (talk || decision.verdict === 'deny') return talk ?? 'You denied'
  const isForTurn = request.kind === 'irreversible' && decision.scope === 'once'
  return `You allowed ${isForTurn ? 'for this turn' : scopes[decision.scope]}`
}

/** An edit that was never approved is still the user's work. */
function UnapprovedEdit({ itemId }: { itemId: ItemId }) {
  const edit = useKept(`answer:${itemId}`)
  if (!edit) return null
  return (
    <div className="copyable">
      <p className="warn">Your edited version</p>
      <Markdown text={edit} />
      <CopyButton label="Copy your version" text={edit} />
    </div>
  )
}

/** What was being typed when the question was withdrawn, by a stop or a crash. */
function Unsent({ name }: { name: DraftKey }) {
  const text = useKept(name)
  if (!text) return null
  return (
    <div className="step-details copyable">
      <p className="step-said soft prose">You had typed: “{text}”</p>
      <CopyButton label="Copy what you had typed" text={text} />
    </div>
  )
}

export function DecisionStep({ id: itemId, body, status }: StepProps<'approval'>) {
  const { decision, request } = body
  const talk = talks[request.kind]
  const Icon = talk?.icon ?? (decision ? { allow: ShieldCheck, deny: Ban }[decision.verdict] : Shield)
  const saved = decision?.verdict === 'allow' && decision.scope !== 'once' ? decision.rules : []
  const answer = decision?.verdict === 'allow' ? decision.answer : undefined
  const shown = request.kind === 'plan' && answer ? { ...request, plan: answer } : request
  const subject = subjectOf(shown, useShortPath())
  const said = decision?.verdict === 'deny' ? decision.message : request.kind === 'question' && answer
  return (
    <Step
      label="Decision"
      icon={<Icon className={status === 'in_progress' ? 'warn' : 'soft'} />}
      summary={
        <span className="row soft step-words">
          <span className="fixed">{verdictOf(body, status)}</span>{' '}
          {request.kind === 'checks' && <span className="fixed">· the checks </span>}
          {talk ? <span className="clip">· {subject}</span> : <Literal text={subject} clip />}
        </span>
      }
      outcome={request.kind === 'plan' && answer && answer !== request.plan && 'with your edits'}
      details={
        <div className="step-box step-request grid">
          <RequestDetails request={shown} />
          {request.kind === 'form' && request.url === null && answer && <pre className="exact prose">{answer}</pre>}
          {request.kind === 'plan' && status !== 'in_progress' && <UnapprovedEdit itemId={itemId} />}
          {saved.map((rule, index) => (
            <p key={index}>
              <span className="soft">Saved as a rule:</span> <Literal text={rule} />
            </p>
          ))}
        </div>
      }
    >
      {said && <p className="step-details step-said clamp soft prose">“{said}”</p>}
      {status === 'interrupted' && <Unsent name={`${unsentKinds[request.kind] ?? 'denial'}:${itemId}`} />}
    </Step>
  )
}
