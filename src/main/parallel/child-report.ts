import type { Receipt } from '../../shared/evidence.ts'
import type { Turn } from '../../shared/threads.ts'
import { listOf } from '../../shared/wording.ts'
import type { Order } from '../tools/child-agents.ts'

function evidenceIn({ verdict, reason, changed, added, removed, checks, notes }: Receipt): string[] {
  return [
    `Receipt, computed by Warrant: ${verdict}. ${reason}`,
    ...(changed.length > 0 ? [`Changed (+${added} -${removed}): ${listOf(changed, 50)}`] : []),
    ...checks.map(
      ({ command, exitCode, current }) =>
        `Check: ${command} exited ${exitCode}${current ? '' : ', before later edits'}`,
    ),
    ...notes.map(({ text }) => text),
  ]
}

/** What the parent is told of a child's turn: the computed receipt first, then the child's own words. */
export function reportOf(
  number: number | undefined,
  role: Order['role'],
  { status, error, receipt }: Turn,
  answer: string,
): string {
  const changed = role === 'writer' && receipt?.changedCount
  return [
    `Agent ${number} (${role}) ${status}.${error ? ` ${error}` : ''}`,
    ...(receipt ? evidenceIn(receipt) : []),
    ...(changed ? [`Its changes are not in your files until you call merge_agent with agent ${number}.`] : []),
    `Its answer:\n${answer || '(none)'}`,
  ].join('\n')
}
