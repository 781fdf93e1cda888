import { useId, useState } from 'react'
import type { Decision, PendingApproval, Scope } from '../../shared/access.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { focusComposer } from '../composer/focus.ts'
import { useApp } from '../connection/appState.ts'
import { call } from '../connection/engine.ts'
import { AIM_MS } from '../permissions/aim.ts'
import { Button } from '../ui/Button.tsx'
import { useShownFor } from '../ui/clock.ts'
import { Problem } from '../ui/Problem.tsx'
import { useAction } from '../ui/problems.ts'
import { DenyForm, RulesForm } from './AnswerForms.tsx'
import { RequestDetails } from './RequestDetails.tsx'
import { questionOf, scopesOf } from './wording.ts'
import './approvals.css'

const labels: Record<Scope, string> = { once: 'Allow once', thread: 'Allow for this thread', always: 'Always allow' }

function Approval({ approval: { itemId, request }, queued }: { approval: PendingApproval; queued: number }) {
  const [form, setForm] = useState<'deny' | 'thread' | 'always' | null>(null)
  const { busy, problem, run } = useAction()
  const aimed = useShownFor(AIM_MS)
  const titleId = useId()
  const scopes = scopesOf(request)

  function decide(decision: Decision): void {
    focusComposer()
    run(() => call('approval/decide', { itemId, decision }))
  }

  function allowButton(scope: Scope) {
    const savesRules = request.kind === 'command' && scope !== 'once'
    return (
      <Button
        key={scope}
        look={scope === scopes.at(-1) ? 'primary' : 'plain'}
        onClick={() => (savesRules ? setForm(scope) : decide({ verdict: 'allow', scope, rules: [] }))}
      >
        {savesRules ? `${labels[scope]}…` : labels[scope]}
      </Button>
    )
  }

  const answer = { busy, onDecide: decide, onBack: () => setForm(null) }
  return (
    // The attribute, unlike show(), opens a dialog without moving the focus.
    <dialog open className="approval card" aria-labelledby={titleId}>
      <div className="approval-request">
        <div className="row">
          <h2 id={titleId}>{questionOf(request)}</h2>
          {queued > 0 && <small className="end soft">{queued} more waiting</small>}
        </div>
        <RequestDetails request={request} />
      </div>
      <Problem message={problem} />
      {form === null && (
        <fieldset className="approval-answers row wrap" disabled={busy || !aimed}>
          <Button onClick={() => setForm('deny')}>Deny…</Button>
          {scopes.map(allowButton)}
        </fieldset>
      )}
      {form === 'deny' && <DenyForm {...answer} />}
      {(form === 'thread' || form === 'always') && request.kind === 'command' && (
        <RulesForm scope={form} proposed={request.proposedRules} sandboxed={request.sandboxed} {...answer} />
      )}
    </dialog>
  )
}

/** Shows a thread's approvals one at a time. The key gives each its own wait before it can be answered. */
export function ApprovalDock({ threadId }: { threadId: ThreadId }) {
  const [first, ...queued] = useApp(({ approvals }) => approvals.filter((approval) => approval.threadId === threadId))
  return (
    <div className="approval-dock" aria-live="polite">
      {first && <Approval key={first.itemId} approval={first} queued={queued.length} />}
    </div>
  )
}
