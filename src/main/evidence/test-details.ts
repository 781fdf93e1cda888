import { Refusal } from '../../shared/errors.ts'
import { Side, TestStatus, type TestRun } from '../../shared/evidence.ts'
import type { CheckFindings, CheckRecords, Finding, Run } from './records.ts'
import { brokenFor, keyOf, resultsOf, testsOf } from './results.ts'

export const cleared = (): Refusal =>
  new Refusal('The results behind this receipt were cleared with the logs. Run the checks again.')

function outcomeIn(run: Run, side: Side, command: string, test: Finding): Pick<TestRun, 'status' | 'message'> {
  const results = resultsOf(command, run)
  const same = results.tests.get(keyOf(test))
  if (test.of === 'check') return { status: run.exitCode === 0 ? 'passed' : 'failed', message: same?.message ?? '' }
  const mayHaveMoved = test.group !== 'weakened' || side !== 'check'
  const own = same ?? (mayHaveMoved ? testsOf(results).find(({ name }) => name === test.name) : undefined)
  const status = own?.failed ? 'failed' : (TestStatus.options.find((each) => own?.[each]) ?? null)
  return { status, message: (own ?? brokenFor(results, test))?.message ?? run.cause ?? '' }
}

/** How a test did in each distinct run of its check. */
export async function runsOf({ check, runs }: CheckFindings, test: Finding, records: CheckRecords): Promise<TestRun[]> {
  const found: TestRun[] = []
  for (const side of test.of === 'file' ? [] : Side.options) {
    const runId = runs[side]
    if (!runId || found.some((each) => each.runId === runId)) continue
    const run = await records.run(runId)
    if (!run) throw cleared()
    found.push({ side, runId, ...outcomeIn(run, side, check.command, test) })
  }
  return found
}
