import { useState } from 'react'
import { Decision } from '../../../shared/access.ts'
import { kept, setKept, useKept } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { takeFocus } from '../../ui/focus.ts'
import { ScrollBox } from '../../ui/ScrollBox.tsx'
import { Markdown } from '../../ui/text/Markdown.tsx'
import { DenyForm } from './AnswerForms.tsx'
import { answering, Answers, type Asking, Sheet } from './Sheet.tsx'

export function PlanReview({ itemId, request, busy, ready, onDecide }: Asking<'plan'>) {
  const plan = useKept(`answer:${itemId}`) ?? request.plan
  const [editing, setEditing] = useState(false)
  const [sendingBack, setSendingBack] = useState(kept(`denial:${itemId}`) !== null)
  const edited = plan !== request.plan
  const withEdits = (comment: string): Decision => ({
    verdict: 'deny',
    message: `${comment}\n\nI edited the plan to:\n\n${plan}`.trim(),
  })

  function sendBack(decision: Decision): void {
    const whole = edited && decision.verdict === 'deny' ? withEdits(decision.message) : decision
    // An edit too long to go along stays in the timeline's step.
    onDecide(Decision.safeParse(whole).success ? whole : decision)
  }

  return (
    <>
      <Sheet>
        {editing ? (
          <textarea
            ref={takeFocus}
            className="input mono plan-editor"
            aria-label="Plan in Markdown"
            value={plan}
            onChange={({ target }) => setKept(`answer:${itemId}`, target.value)}
          />
        ) : (
          <ScrollBox className="plan-text">
            <Markdown text={plan} />
          </ScrollBox>
        )}
        <small className="soft">
          {edited ? 'The agent gets the plan with your edits.' : 'No file changes until you approve.'}
        </small>
      </Sheet>
      {sendingBack ? (
        <DenyForm
          itemId={itemId}
          ready={ready}
          verb="Send back"
          placeholder="What should change?"
          busy={busy}
          onDecide={sendBack}
          onBack={() => setSendingBack(false)}
        />
      ) : (
        <Answers ready={ready}>
          <Button onClick={() => setSendingBack(true)}>Send back…</Button>
          {edited && (
            <Button look="quiet" onClick={() => setKept(`answer:${itemId}`, null)}>
              Discard edits
            </Button>
          )}
          <Button onClick={() => setEditing(!editing)}>{editing ? 'Preview' : 'Edit'}</Button>
          <Button look="primary" disabled={plan.trim() === ''} onClick={() => onDecide(answering(plan))}>
            Approve plan
          </Button>
        </Answers>
      )}
    </>
  )
}
