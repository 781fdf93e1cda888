import type { ReactNode } from 'react'
import type { ApprovalRequest, Decision } from '../../../shared/access.ts'
import type { ItemId } from '../../../shared/ids.ts'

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
  return <div className="approval-request">{children}</div>
}

export function Answers({ ready, children }: { ready: boolean; children: ReactNode }) {
  return (
    <fieldset className="approval-answers row wrap" disabled={!ready}>
      {children}
    </fieldset>
  )
}
