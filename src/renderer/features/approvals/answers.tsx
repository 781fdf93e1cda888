import { type ReactNode, useState } from 'react'
import type { ApprovalRequest, Decision } from '../../../shared/access.ts'
import type { ItemId } from '../../../shared/ids.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { Button } from '../../ui/Button.tsx'
import { Form, Input, takeFocus } from '../../ui/Form.tsx'

/** What the dock gives the part that answers one kind of request. */
export interface Asking<Kind extends ApprovalRequest['kind'] = ApprovalRequest['kind']> {
  itemId: ItemId
  request: Extract<ApprovalRequest, { kind: Kind }>
  busy: boolean
  /** False while an answer is on its way, and in the moment after the request appeared. */
  ready: boolean
  onDecide: (decision: Decision) => void
}

export const answering = (answer: string): Decision => ({ verdict: 'allow', scope: 'once', rules: [], answer })
export const declining: Decision = { verdict: 'deny', message: '' }

/** The part of the dock that scrolls. */
export function Sheet({ children }: { children: ReactNode }) {
  return <div className="approval-request grid">{children}</div>
}

export function Answers({ ready, children }: { ready: boolean; children: ReactNode }) {
  return (
    <fieldset className="approval-answers line-above row wrap" disabled={!ready}>
      {children}
    </fieldset>
  )
}

interface DenyProps extends Omit<Asking, 'request'> {
  verb: string
  placeholder: string
  onBack: () => void
}

export function DenyForm({ itemId, ready, verb, placeholder, busy, onDecide, onBack }: DenyProps) {
  const message = useKept(`denial:${itemId}`) ?? ''
  // A form that comes back with its question, before any click, leaves the focus where it is.
  const [clicked] = useState(ready)
  return (
    <Form className="row" onSubmit={() => onDecide({ verdict: 'deny', message: message.trim() })}>
      <Input
        ref={clicked ? takeFocus : undefined}
        aria-label="Message to the model"
        placeholder={placeholder}
        maxLength={10_000}
        value={message}
        onChange={(text) => setKept(`denial:${itemId}`, text || null)}
      />
      <Button onClick={onBack}>Back</Button>
      <Button look="primary" type="submit" disabled={busy}>
        {verb}
      </Button>
    </Form>
  )
}
