import { Ban, Shield, ShieldCheck } from 'lucide-react'
import type { Scope } from '../../shared/access.ts'
import type { BodyOf, ItemStatus } from '../../shared/items.ts'
import { RequestDetails } from '../approvals/RequestDetails.tsx'
import { subjectOf } from '../approvals/wording.ts'
import { Literal } from '../ui/Revealed.tsx'
import { Step } from './Step.tsx'

type Approval = BodyOf<'approval'>

const scopes: Record<Scope, string> = { once: 'once', thread: 'for this thread', always: 'always' }

function verdictOf({ decision, decidedBy }: Approval, status: ItemStatus): string {
  if (!decision) return status === 'in_progress' ? 'Waiting for you' : 'Not answered'
  if (decidedBy === 'nobody') return 'Denied, with nobody to ask'
  if (decidedBy === 'rule') return decision.verdict === 'allow' ? 'A rule allowed' : 'A rule denied'
  return decision.verdict === 'allow' ? `You allowed ${scopes[decision.scope]}` : 'You denied'
}

export function DecisionStep({ body, status }: { body: Approval; status: ItemStatus }) {
  const { decision, request } = body
  const Icon = decision ? { allow: ShieldCheck, deny: Ban }[decision.verdict] : Shield
  const saved = decision?.verdict === 'allow' && decision.scope !== 'once' ? decision.rules : []
  return (
    <Step
      label="Decision"
      icon={<Icon className={status === 'in_progress' ? 'warn' : 'soft'} />}
      summary={
        <span className="row soft">
          <span className="step-mark">{verdictOf(body, status)}</span> <Literal text={subjectOf(request)} clip />
        </span>
      }
      details={
        <div className="step-box step-request">
          <RequestDetails request={request} />
          {saved.map((rule, index) => (
            <p key={index}>
              <span className="soft">Saved as a rule:</span> <Literal text={rule} />
            </p>
          ))}
        </div>
      }
    >
      {decision?.verdict === 'deny' && decision.message && (
        <p className="step-details soft prose">“{decision.message}”</p>
      )}
    </Step>
  )
}
