import { Check, CircleQuestionMark, Dot, History, type LucideIcon, X } from 'lucide-react'
import type { Verdict } from '../../../shared/evidence.ts'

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
