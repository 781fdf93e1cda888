import { Check, CircleQuestionMark, Dot, History, type LucideIcon, X } from 'lucide-react'
import type { Receipt, ReceiptSummary, Verdict } from '../../../shared/evidence.ts'
import type { TurnId } from '../../../shared/ids.ts'

/** What a receipt may claim. One that is not `present` is history. */
export interface Standing extends Pick<Receipt, 'verdict' | 'reason'> {
  present: boolean
}

/** A thread has one verdict, which the receipt behind it shows. A check of uncommitted changes stands apart from it. */
export function standingOf(receipt: Receipt, turnId: TurnId, now: ReceiptSummary | null, latest: boolean): Standing {
  if (now?.turnId === turnId) return { verdict: now.verdict, reason: now.reason, present: true }
  return { verdict: receipt.verdict, reason: receipt.reason, present: latest && isOfUncommitted(receipt) }
}

export const isOfUncommitted = ({ proof }: Receipt) => proof?.subject === 'uncommitted'

/** It was stored before Warrant ran the checks itself. */
export const predatesProof = ({ proof, verdict }: Receipt) => proof === null && verdict !== 'unchanged'

/** Its runs say nothing of the files as they are. `now` is the present verdict, if this is the receipt behind it. */
export const isPast = (receipt: Receipt, now: Verdict | undefined) =>
  now === undefined || now === 'stale' || now === 'unchanged' || predatesProof(receipt)

/** Each verdict has a word and a shape of its own, so that none depends on colour. */
export const verdicts: Record<Verdict, { title: string; tone: string; icon: LucideIcon }> = {
  verified: { title: 'Verified', tone: 'good', icon: Check },
  failing: { title: 'Failing', tone: 'bad', icon: X },
  stale: { title: 'Stale', tone: 'warn', icon: History },
  unverified: { title: 'Unverified', tone: 'warn', icon: CircleQuestionMark },
  unchanged: { title: 'No files changed', tone: 'soft', icon: Dot },
}

/** History is told in the past tense, and without colour. */
export function lookOf({ verdict, present }: { verdict: Verdict; present: boolean }) {
  return present || verdict === 'unchanged'
    ? verdicts[verdict]
    : { title: `Was ${verdict}`, tone: 'soft', icon: History }
}
