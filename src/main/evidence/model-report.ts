import type { Thread } from '../../shared/threads.ts'
import type { CheckFailure } from '../agent/agent.ts'
import { clip } from '../agent/clip.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Store } from '../store/store.ts'
import { commandLineOf } from './plan.ts'
import { WEAKENINGS } from './reasons.ts'
import { CheckRecords, type CheckFindings, type Finding, type Findings } from './records.ts'
import { isDoubt, isFailing, verdictOf, withMarks } from './verdict.ts'

/** Small enough for any usable window. */
const REPORT_BYTES = 8 * 1024
const MOST_TESTS = 10

const SINCE: Partial<Record<Finding['group'], string>> = {
  newlyFailing: ' (new with your change)',
  alreadyFailing: ' (it failed before your change too)',
}
const MEND =
  'Put each weakened test back and fix the code. If its behaviour is meant to change, keep its name and update what it expects.'

/** A file of tests that was deleted unseen counts too. */
const isWeakened = (test: Finding): boolean =>
  isDoubt(test) && test.weakening !== null && test.weakening !== 'rewritten'
const nameOf = ({ name, file, of }: Finding): string =>
  JSON.stringify(name) + (file && of === 'test' ? ` in ${file}` : '')
const rest = (all: unknown[]): string[] => (all.length > MOST_TESTS ? [`… and ${all.length - MOST_TESTS} more.`] : [])

async function reportOn({ check, tests }: CheckFindings, weakened: Finding[], records: CheckRecords, bytes: number) {
  const name = `\`${commandLineOf(check)}\``
  const isNew = ({ group }: Finding): number => Number(group === 'newlyFailing')
  const failing = tests.filter(isFailing).sort((a, b) => isNew(b) - isNew(a))
  const share = Math.floor(bytes / Math.min(Math.max(failing.length, 1), MOST_TESTS))
  const lines: string[] = []
  if (check.state === 'unfinished') {
    const tail = check.runId && (await records.run(check.runId))?.tail
    lines.push(`The check ${name} gave no result. ${check.cause ?? ''}`, ...(tail ? [clip(tail, share)] : []))
  }
  if (check.state === 'failed') lines.push(`The check ${name} failed.${check.cause ? ` ${check.cause}` : ''}`)
  for (const test of failing.slice(0, MOST_TESTS)) {
    const head = test.of === 'check' ? 'Its output ends' : `FAILED ${nameOf(test)}`
    lines.push(`${head}${SINCE[test.group] ?? ''}:\n${clip(test.message, share)}`)
  }
  lines.push(...rest(failing))
  if (failing.length > 0 && check.runId && !check.itemId) lines.push(`Full output: ${records.log(check.runId)}`)
  if (weakened.length > 0) lines.push(`The check ${name} was weakened:`)
  for (const test of weakened.slice(0, MOST_TESTS))
    lines.push(`- ${nameOf(test)} ${WEAKENINGS[test.weakening ?? 'removed']}.`)
  return [...lines, ...rest(weakened)]
}

/** What the model is told of these checks. Null when there is nothing to mend. With `all`, a change of behaviour is too. */
export async function factsForModel(checks: CheckFindings[], records: CheckRecords, all = false) {
  const isTold = (test: Finding): boolean => isWeakened(test) || (all && test.group === 'weakened')
  const faulty = checks.filter(
    ({ refused, check, tests }) => !refused && (check.state !== 'passed' || tests.some(isTold)),
  )
  if (faulty.length === 0) return null
  const bytes = Math.floor((0.8 * REPORT_BYTES) / faulty.length)
  const reports = await Promise.all(faulty.map((found) => reportOn(found, found.tests.filter(isTold), records, bytes)))
  const mend = faulty.some(({ tests }) => tests.some(isTold)) ? `\n${MEND}` : ''
  return clip(reports.flat().join('\n'), REPORT_BYTES) + mend
}

/** What the checks found at the end of the thread's last turn, which the model has not heard yet. */
export async function latestFacts(store: Store, warrantHome: WarrantHome, thread: Thread): Promise<string | null> {
  const proof = store.turns.latest(thread.id)?.receipt?.proof
  if (!proof?.groups.some((group) => isFailing(group) || group.group === 'weakened')) return null
  const records = new CheckRecords(warrantHome, thread.id)
  const findings = await records.findings(proof.id)
  return findings && factsForModel(withMarks(findings, store, thread).checks, records)
}

/** How the required checks fall short, if they do. `findings` have their marks. */
export async function checkFailureOf(findings: Findings, records: CheckRecords): Promise<CheckFailure | null> {
  const required = findings.checks.filter(({ check }) => check.required)
  const falls = required.some(({ check, tests }) => check.state !== 'passed' || tests.some(isWeakened))
  if (!falls && !(required.length > 0 && findings.unsteady)) return null
  const { reason } = verdictOf({ ...findings, checks: required })
  return { summary: reason, forModel: await factsForModel(required, records) }
}
