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
  const outcome =
    state === 'passed' ? 'passed' : state === 'failed' ? `failed with exit code ${exitCode}` : 'gave no result'
  const counts = Object.entries(tests ?? {}).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []))
  const detail = `${counts.length > 0 ? ` (${counts.join(', ')})` : ''}${current ? '' : ', before later changes'}`
  return `${commandLineOf(check)} ${outcome}${detail}.${cause ? ` ${cause}` : ''}`
}

function testLine({ name, weakening, message }: TestEntry, group: TestGroup): string {
  const why =
    weakening && group !== 'uncompared'
      ? ` ${WEAKENINGS[weakening]}`
      : message && group !== 'failWithoutChange'
        ? `: ${message}`
        : ''
  return `${name}${why}`.replaceAll(/\s+/g, ' ')
}

/** What the comparisons found: a heading for each group, with its first tests. */
export function proofLines({ proof }: Pick<Receipt, 'proof'>): { lead: string; tests: string[] }[] {
  if (!proof) return []
  const isIntact =
    proof.compared &&
    !proof.groups.some(({ group }) => ['weakened', 'uncompared', 'retired', 'accepted'].includes(group))
  return [
    ...proof.groups.map(({ group, total, tests }) => ({
      lead: `${LEADS[group]}:`,
      tests: [
        ...tests.slice(0, NAMED).map((test) => testLine(test, group)),
        ...(total > NAMED ? [`and ${total - NAMED} more`] : []),
      ],
    })),
    ...(isIntact ? [{ lead: 'No test was removed, skipped or weakened.', tests: [] }] : []),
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
