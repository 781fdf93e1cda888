import { useState } from 'react'
import { scopesOf, type ApprovalRequest, type Scope } from '../../../shared/access.ts'
import { kept } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { DenyForm, RulesForm } from './AnswerForms.tsx'
import { RequestDetails } from './RequestDetails.tsx'
import { Answers, type Asking, declining, Sheet } from './Sheet.tsx'

const scopeLabels: Record<Scope, string> = {
  once: 'Allow once',
  thread: 'Allow for this thread',
  always: 'Always allow',
}
const ownLabels: Partial<Record<ApprovalRequest['kind'], Partial<typeof scopeLabels>>> = {
  checks: { always: 'Always in this project' },
  irreversible: { once: 'Allow for this turn' },
  note: { once: 'Keep it' },
}

export function Permission({ itemId, request, busy, ready, onDecide }: Asking) {
  const [form, setForm] = useState<'deny' | 'thread' | 'always' | null>(
    kept(`denial:${itemId}`) === null ? null : 'deny',
  )
  // Warrant asks this itself, so there is no model to tell why not. A denial is remembered.
  const ofChecks = request.kind === 'checks'
  const labels = { ...scopeLabels, ...ownLabels[request.kind] }
  // The narrowest comes last, where the suggested button is.
  const scopes = scopesOf(request).toReversed()

  function allowButton(scope: Scope) {
    const savesRules = request.kind === 'command' && scope !== 'once'
    return (
      <Button
        key={scope}
        look={scope === scopes.at(-1) ? 'primary' : 'plain'}
        onClick={() => (savesRules ? setForm(scope) : onDecide({ verdict: 'allow', scope, rules: [] }))}
      >
        {savesRules ? `${labels[scope]}…` : labels[scope]}
      </Button>
    )
  }

  const answer = { busy, onDecide, onBack: () => setForm(null) }
  return (
    <>
      <Sheet>
        <RequestDetails request={request} />
      </Sheet>
      {form === null && (
        <Answers ready={ready}>
          {ofChecks ? (
            <Button onClick={() => onDecide(declining)}>Never in this project</Button>
          ) : (
            <Button onClick={() => setForm('deny')}>Deny…</Button>
          )}
          {scopes.map(allowButton)}
        </Answers>
      )}
      {form === 'deny' && <DenyForm itemId={itemId} ready={ready} {...answer} />}
      {(form === 'thread' || form === 'always') && request.kind === 'command' && (
        <RulesForm scope={form} proposed={request.proposedRules} sandboxed={request.sandboxed} {...answer} />
      )}
    </>
  )
}
