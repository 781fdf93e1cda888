import { Refusal } from '../../shared/errors.ts'
import { Side, type TestRun } from '../../shared/evidence.ts'
import type { CheckFindings, CheckRecords, Finding } from './records.ts'
import { brokenFor, keyOf, resultsOf, WHOLE } from './results.ts'

export const cleared = (): Refusal =>
  new Refusal('The results behind this receipt were cleared with the logs. Run the checks again.')

/** How a test did in each distinct run of its check. */
export async function runsOf({ check, runs }: CheckFindings, test: Finding, records: CheckRecords): Promise<TestRun[]> {
  const sides = Side.options.filter(
    (side, at, all) => runs[side] && all.findIndex((each) => runs[each] === runs[side]) === at,
  )
  const found = sides.map(async (side): Promise<TestRun> => {
    const run = runs[side] && (await records.run(runs[side]))
    if (!run) throw cleared()
    const results = resultsOf(check.command, run)
    if (test.of === 'check')
      return {
        side,
        runId: run.id,
        status: run.exitCode === 0 ? 'passed' : 'failed',
        message: results.tests.get(WHOLE)?.message ?? '',
      }
    // It may have been moved to another file.
    const own =
      results.tests.get(keyOf(test)) ??
      (test.group === 'weakened' && side === 'check'
        ? undefined
        : [...results.tests.values()].find(({ name }) => name === test.name))
    const status = own ? (own.failed ? 'failed' : own.passed ? 'passed' : 'skipped') : null
    return { side, runId: run.id, status, message: (own ?? brokenFor(results, test))?.message ?? run.cause ?? '' }
  })
  return test.of === 'file' ? [] : Promise.all(found)
}
