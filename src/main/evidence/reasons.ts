import type { Proof, Weakening } from '../../shared/evidence.ts'
import { listOf } from '../../shared/wording.ts'
import { commandLineOf } from './plan.ts'
import type { CheckFindings, Finding } from './records.ts'

// The sentence beside a verdict.

const number = (count: number): string => count.toLocaleString('en')
const tests = (count: number, one: string, many: string): string =>
  count === 1 ? `1 test ${one}` : `${number(count)} tests ${many}`
const namesOf = (found: Finding[]): string =>
  listOf(
    found.slice(0, 1000).map(({ name }) => name.replaceAll(/\s+/g, ' ').slice(0, 100).toWellFormed()),
    3,
  )

export const WEAKENINGS: Record<Weakening, string> = {
  removed: 'was removed',
  skipped: 'is skipped',
  bent: 'was changed to pass, and its old form still fails',
  rewritten: 'was rewritten, and its old form fails now: a change of behaviour',
  stopped: 'no longer runs',
  settings: 'does not do the same under the old settings',
}

export function weakenedReason(weakened: Finding[]): string {
  const [only, another] = weakened
  if (only?.weakening && !another)
    return `${only.of === 'test' ? 'A test' : 'A check'} was weakened: ${namesOf([only])} ${WEAKENINGS[only.weakening]}.`
  const count = `${number(weakened.length)} ${weakened.some(({ of }) => of === 'check') ? 'tests and checks' : 'tests'}`
  return weakened.every(({ weakening }) => weakening === 'rewritten')
    ? `${count} were rewritten, and their old forms fail now: a change of behaviour.`
    : `${count} were weakened.`
}

export function failingReason(failed: CheckFindings[]): string {
  const all = failed.flatMap((found) => found.tests)
  const counted = (group: string): Finding[] => all.filter((test) => test.group === group)
  const [fresh, old, unknown] = [counted('newlyFailing'), counted('alreadyFailing'), counted('failing')]
  const failing = [...fresh, ...unknown, ...old]
  const what = failing.every(({ of }) => of === 'test')
    ? `${tests(failing.length, 'fails', 'fail')}`
    : `${listOf(
        failed.map(({ check }) => commandLineOf(check)),
        3,
      )} ${failed.length === 1 ? 'fails' : 'fail'}`
  const since =
    old.length === failing.length
      ? ', as before this change'
      : fresh.length === failing.length
        ? ' since this change'
        : fresh.length > 0
          ? `, ${number(fresh.length)} of them since this change`
          : ''
  const cause = failed.find(({ check }) => check.cause)?.check.cause
  return `${what}${since}.${cause ? ` ${cause}` : ''}`
}

export function verifiedReason(checks: CheckFindings[], { tests: { passed }, groups }: Proof): string {
  const known = groups.find(({ group }) => group === 'known')?.total
  const aside = known ? `, ${number(known)} known ${known === 1 ? 'failure' : 'failures'} aside` : ''
  if (passed > 0) return `${tests(passed, 'passes', 'pass')}${aside}.`
  const names = listOf(
    checks.map(({ check }) => commandLineOf(check)),
    3,
  )
  return `${names} ${checks.length === 1 ? 'passes' : 'pass'}${aside}. No tests were counted.`
}
