import { TestGroup, type Proof, type Receipt, type TestEntry } from '../../shared/evidence.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'
import { commandLineOf } from './plan.ts'
import { failingReason, verifiedReason, weakenedReason } from './reasons.ts'
import type { CheckFindings, Finding, Findings } from './records.ts'

type Judged = Pick<Receipt, 'verdict' | 'reason' | 'checks'> & { proof: Proof }

const FAILING: TestGroup[] = ['newlyFailing', 'failing', 'alreadyFailing']
const EXCUSED = { state: 'passed', cause: 'Known failures aside.' } as const
const CUT_SHORT = { state: 'unfinished', cause: 'A known failure keeps the rest of it from running.' } as const
const FROM_EARLIER_VERSION = 'Its receipt is from an earlier version of Warrant, which did not read the tests.'

export const isFailing = ({ group }: Pick<Finding, 'group'>): boolean => FAILING.includes(group)
export const isDoubt = ({ group }: Pick<Finding, 'group'>): boolean => group === 'weakened' || group === 'uncompared'

/** The findings as they stand with what the user has accepted, and marked as known. A new failure is never known. */
export function withMarks(findings: Findings, store: Store, { id, projectId }: Thread): Findings {
  const known = new Set(store.knownFailures.of(projectId).map((failure) => failure.id))
  const accepted = new Set(store.checkMemory.of(id).accepted)
  const marked = (test: Finding): Finding => {
    if (isDoubt(test) && accepted.has(test.mark)) return { ...test, group: 'accepted' }
    return isFailing(test) && test.group !== 'newlyFailing' && known.has(test.mark) ? { ...test, group: 'known' } : test
  }
  const checks = findings.checks.map((found): CheckFindings => {
    const tests = found.tests.map(marked)
    const isExcused =
      found.check.state === 'failed' && !tests.some(isFailing) && tests.some(({ group }) => group === 'known')
    return { ...found, tests, check: { ...found.check, ...(isExcused && (found.stopsEarly ? CUT_SHORT : EXCUSED)) } }
  })
  return { ...findings, checks }
}

/** Two checks can name the same file. */
export function testsIn(checks: CheckFindings[], group?: TestGroup): Finding[] {
  const all = checks.flatMap(({ tests }) => tests).filter((test) => !group || test.group === group)
  return [...new Map(all.map((test) => [test.id, test])).values()]
}

/** What npm, pnpm, Yarn and make add when the program that they ran fails. */
const SIGN_OFF = /^\s*(?:npm (?:error|ERR!)|\[?ELIFECYCLE|error Command failed|info Visit|make(?:\[\d+\])?: )/

export function entryOf({ id, name, file, of, message, weakening }: Finding): TestEntry {
  const lines = message.split('\n').filter((line) => line.trim() !== '')
  // A whole check's message is the end of its output.
  const line = (of === 'check' ? (lines.findLast((text) => !SIGN_OFF.test(text)) ?? lines.at(-1)) : lines[0]) ?? ''
  const start = (text: string, most: number): string => text.slice(0, most).toWellFormed()
  return { id, name: start(name, 1000), file, of, message: start(line.trim(), 300), weakening }
}

function proofOf({ id, subject, checks }: Findings): Proof {
  const sum = (count: keyof Proof['tests']): number =>
    checks.reduce((all, { check }) => all + (check.tests?.[count] ?? 0), 0)
  const byGroup = Map.groupBy(testsIn(checks), ({ group }) => group)
  const groups = TestGroup.options.flatMap((group) => {
    const tests = byGroup.get(group)
    return tests ? [{ group, total: tests.length, tests: tests.slice(0, limits.listedTests).map(entryOf) }] : []
  })
  const gaps = checks.flatMap(({ notCompared }) => notCompared ?? [])
  const gap = gaps.find(({ canRun }) => canRun) ?? gaps[0]
  const testing = checks.filter(({ kind }) => kind === 'test')
  return {
    id,
    subject,
    tests: { passed: sum('passed'), failed: sum('failed'), skipped: sum('skipped') },
    groups,
    compared: testing.some(({ check }) => check.tests) && testing.every(({ runs }) => runs.oldTests),
    notCompared: gap ? { ...gap, reason: `Not compared: ${gap.reason}` } : null,
  }
}

function whyUnverified({ checks, problems }: Findings, proof: Proof): string | undefined {
  const weakened = testsIn(checks, 'weakened')
  if (weakened.length > 0) return weakenedReason(weakened)
  const unfinished = checks.find(({ check }) => check.state !== 'passed')?.check
  if (unfinished) return `${commandLineOf(unfinished)} gave no result. ${unfinished.cause ?? 'It was stopped.'}`
  if (problems.length > 0) return problems[0]
  const wantsNoTests = checks.every(({ kind, check }) => kind !== 'test' && check.required)
  if (checks.length === 0 || (!wantsNoTests && !checks.some(({ tested }) => tested))) return 'No test ran.'
  if (testsIn(checks, 'uncompared').length > 0)
    return `Existing tests or their settings were changed, and not compared.${proof.notCompared ? '' : ' Their old form is not in the snapshots.'}`
  return undefined
}

/** The one place where a verdict is reached: the first row that fits. `findings` have their marks. */
export function verdictOf(findings: Findings): Judged {
  const proof = proofOf(findings)
  const judged = { checks: findings.checks.map(({ check }) => check), proof }
  if (findings.subject === 'uncommitted' && findings.edits?.length === 0 && findings.checks.length === 0)
    return { ...judged, verdict: 'unchanged', reason: 'No file differs from the commit.' }
  const failed = findings.checks.filter(({ check }) => check.state === 'failed')
  const failing = failed.flatMap(({ tests }) => tests.filter(isFailing))
  if (failed.length > 0) return { ...judged, verdict: 'failing', reason: failingReason(failed, failing) }
  if (findings.unsteady) return { ...judged, verdict: 'stale', reason: findings.unsteady }
  const reason = whyUnverified(findings, proof)
  if (reason) return { ...judged, verdict: 'unverified', reason }
  return { ...judged, verdict: 'verified', reason: verifiedReason(findings.checks, proof) }
}

/** Whether a receipt rests on runs, and so holds only for the files that they saw. */
export const canGoStale = ({ verdict, proof, checks }: Pick<Receipt, 'verdict' | 'proof' | 'checks'>): boolean =>
  proof !== null && verdict !== 'stale' && checks.some(({ state }) => state === 'passed' || state === 'failed')

/** What a receipt says of the files in `tree`. */
export function verdictOn(
  receipt: Pick<Receipt, 'verdict' | 'reason' | 'proof' | 'checks' | 'snapshot'>,
  tree: string | null,
): Pick<Receipt, 'verdict' | 'reason'> {
  const { verdict, reason, proof, snapshot } = receipt
  if (!proof && verdict !== 'unchanged') return { verdict: 'unverified', reason: FROM_EARLIER_VERSION }
  const moved = tree !== null && snapshot !== null && tree !== snapshot
  return moved && canGoStale(receipt)
    ? { verdict: 'stale', reason: `It was ${verdict}, but the files changed after the checks.` }
    : { verdict, reason }
}

/** Nothing keeps it from being verified but tests that passed before, were rewritten, and pass now. */
export function isMereChangeOfBehaviour(findings: Findings): boolean {
  const counts = ({ weakening }: Finding): boolean => weakening !== 'rewritten'
  const checks = findings.checks.map((found) => ({ ...found, tests: found.tests.filter(counts) }))
  return verdictOf({ ...findings, checks }).verdict === 'verified'
}
