import type { Receipt, ReceiptCheck, TestEntry, TestGroup } from '../../shared/evidence.ts'
import { commandLineOf } from './plan.ts'
import { WEAKENINGS } from './reasons.ts'

// A receipt in plain text: for the command line, the hand-off and a child's parent.

const NAMED = 10

const LEADS: Record<TestGroup, string> = {
  newlyFailing: 'Failing since this change',
  failing: 'Failing',
  alreadyFailing: 'Failing before this change too',
  weakened: 'Weakened',
  uncompared: 'Changed and not compared',
  flaky: 'Flaky',
  failWithoutChange: 'Failing without this change',
  passWithoutChange: 'New, and passing without this change too',
  retired: 'Removed, renamed or skipped, though passing',
  known: 'Known failures',
  accepted: 'Accepted as intended',
}

export function checkLine(check: ReceiptCheck): string {
  const { state, exitCode, tests, cause, current } = check
  const outcomes: Record<string, string> = { passed: 'passed', failed: `failed with exit code ${exitCode}` }
  const outcome = outcomes[state] ?? 'gave no result'
  const counts = Object.entries(tests ?? {}).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []))
  const detail = `${counts.length > 0 ? ` (${counts.join(', ')})` : ''}${current ? '' : ', before later changes'}`
  return `${commandLineOf(check)} ${outcome}${detail}.${cause ? ` ${cause}` : ''}`
}

function testLine({ name, weakening, message }: TestEntry, group: TestGroup): string {
  if (weakening && group !== 'uncompared') return `${name} ${WEAKENINGS[weakening]}`
  return message && group !== 'failWithoutChange' ? `${name}: ${message}` : name
}

/** What the comparisons found: a heading for each group, with its first tests. */
export function proofLines({ proof }: Pick<Receipt, 'proof'>): { lead: string; tests: string[] }[] {
  if (!proof) return []
  const touched = proof.groups.some(({ group }) => ['weakened', 'uncompared', 'retired', 'accepted'].includes(group))
  const groups = proof.groups.map(({ group, total, tests }) => {
    const named = tests.slice(0, NAMED).map((test) => testLine(test, group).replaceAll(/\s+/g, ' '))
    return { lead: `${LEADS[group]}:`, tests: total > NAMED ? [...named, `and ${total - NAMED} more`] : named }
  })
  return [
    ...groups,
    ...(proof.compared && !touched ? [{ lead: 'No test was removed, skipped or weakened.', tests: [] }] : []),
    ...(proof.notCompared ? [{ lead: proof.notCompared.reason, tests: [] }] : []),
  ]
}

/** All that stands below the verdict. */
export function receiptLines(receipt: Receipt): string[] {
  return [
    ...receipt.checks.map(checkLine),
    ...proofLines(receipt).flatMap(({ lead, tests }) => [lead, ...tests.map((test) => `  ${test}`)]),
    ...receipt.notes.map(({ text }) => text),
  ]
}
