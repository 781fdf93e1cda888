import type { Proof, Weakening } from '../../shared/evidence.ts'
import { listOf } from '../../shared/wording.ts'
import { commandLineOf } from './plan.ts'
import type { CheckFindings, Finding } from './records.ts'

// The sentence beside a verdict.

const number = (count: number): string => count.toLocaleString('en')
const tests = (count: number, one: string, many: string): string =>
  count === 1 ? `1 test ${one}` : `${number(count)} tests ${many}`

function commands(checks: CheckFindings[], one: string, many: string): string {
  const lines = checks.map(({ check }) => commandLineOf(check))
  return `${listOf(lines, 3)} ${checks.length === 1 ? one : many}`
}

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
  if (only?.weakening && !another) {
    const name = only.name.replaceAll(/\s+/g, ' ').slice(0, 100).toWellFormed()
    return `${only.of === 'test' ? 'A test' : 'A check'} was weakened: ${name} ${WEAKENINGS[only.weakening]}.`
  }
  const count = `${number(weakened.length)} ${weakened.some(({ of }) => of === 'check') ? 'tests and checks' : 'tests'}`
  return weakened.every(({ weakening }) => weakening === 'rewritten')
    ? `${count} were rewritten, and their old forms fail now: a change of behaviour.`
    : `${count} were weakened.`
}

function sinceWhen(failing: Finding[]): string {
  if (failing.every(({ group }) => group === 'alreadyFailing')) return ', as before this change'
  const fresh = failing.filter(({ group }) => group === 'newlyFailing').length
  if (fresh === failing.length) return ' since this change'
  return fresh > 0 ? `, ${number(fresh)} of them since this change` : ''
}

export function failingReason(failed: CheckFindings[], failing: Finding[]): string {
  const areTests = failing.every(({ of }) => of === 'test')
  const what = areTests ? tests(failing.length, 'fails', 'fail') : commands(failed, 'fails', 'fail')
  const cause = failed.find(({ check }) => check.cause)?.check.cause
  return `${what}${sinceWhen(failing)}.${cause ? ` ${cause}` : ''}`
}

export function verifiedReason(checks: CheckFindings[], { tests: { passed }, groups }: Proof): string {
  const known = groups.find(({ group }) => group === 'known')?.total
  const aside = known ? `, ${number(known)} known ${known === 1 ? 'failure' : 'failures'} aside` : ''
  if (passed > 0) return `${tests(passed, 'passes', 'pass')}${aside}.`
  return `${commands(checks, 'passes', 'pass')}${aside}. No tests were counted.`
}
