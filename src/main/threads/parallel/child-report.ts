import type { Receipt } from '../../../shared/evidence.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import { listOf } from '../../../shared/wording.ts'
import { receiptLines } from '../../evidence/receipt-lines.ts'

function evidenceIn(receipt: Receipt): string[] {
  const { verdict, reason, changed, added, removed } = receipt
  return [
    `Receipt, computed by Warrant: ${verdict}. ${reason}`,
    ...(changed.length > 0 ? [`Changed (+${added} -${removed}): ${listOf(changed, 50)}`] : []),
    ...receiptLines(receipt),
  ]
}

/** What the parent is told of a child's turn: the computed receipt first, then the child's own words. */
export function reportOf({ parent }: Thread, { status, error, receipt }: Turn, answer: string): string {
  const changed = parent?.role === 'writer' && receipt?.changedCount
  return [
    `Agent ${parent?.number} (${parent?.role}) ${status}.${error ? ` ${error}` : ''}`,
    ...(receipt ? evidenceIn(receipt) : []),
    ...(changed ? [`Its changes are not in your files until you call merge_agent with agent ${parent.number}.`] : []),
    `Its answer:\n${answer || '(none)'}`,
  ].join('\n')
}
