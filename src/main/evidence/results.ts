import type { TestCounts, TestEntry } from '../../shared/evidence.ts'
import type { Run } from './records.ts'

/** The tests of one file and name in a run. There is usually one. */
export interface Tally extends TestCounts, Pick<TestEntry, 'name' | 'file' | 'of' | 'message'> {}

/** What one side showed, in one run or two. */
export interface Results {
  command: string
  run: Run
  tests: Map<string, Tally>
  /** What failed before it came to its tests, and so may hide some. */
  broken: Tally[]
  /** Those that failed in one of two runs. */
  flaky: Map<string, Tally>
}

/** The key of the whole command, which stands in where no test accounts for its exit code. */
export const WHOLE = 'check'

export const keyOf = ({ file, name }: Pick<Tally, 'file' | 'name'>): string => `${file ?? ''}\0${name}`
export const ranIn = (tally: TestCounts | undefined): number => (tally ? tally.passed + tally.failed : 0)

export function countsOf({ tests }: Run): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 }
  for (const { status } of tests) counts[status]++
  return counts
}

/** A runner that exits with an error only because there was nothing to run. */
export const foundNoTest = (run: Run): boolean => run.counted && run.tests.length === 0 && run.cause === null

function tally(command: string, run: Run): Results {
  const tests = new Map<string, Tally>()
  for (const { file, status, message, suite, ...test } of run.tests) {
    const name = suite ? (file ?? command) : test.name
    const key = keyOf({ file, name })
    const entry = tests.get(key) ?? {
      name,
      file,
      of: suite ? 'suite' : 'test',
      message,
      passed: 0,
      failed: 0,
      skipped: 0,
    }
    entry[status]++
    entry.message ||= message
    tests.set(key, entry)
  }
  const unexplained = run.exitCode !== 0 && !foundNoTest(run) && !run.tests.some(({ status }) => status === 'failed')
  const whole: Tally = {
    ...{ name: command, file: null, of: 'check', message: unexplained ? run.tail : '' },
    ...{ passed: Number(!unexplained), failed: Number(unexplained), skipped: 0 },
  }
  const broken = [...tests.values()].filter(({ of, failed }) => of === 'suite' && failed > 0)
  if (unexplained && tests.size === 0) broken.push(whole)
  if (unexplained || !run.counted) tests.set(WHOLE, whole)
  return { command, run, tests, broken, flaky: new Map() }
}

const failuresIn = ({ tests }: Results): number => [...tests.values()].filter(({ failed }) => failed > 0).length

/** Of two runs on the same files, the one with fewer failures counts. */
export function resultsOf(command: string, first: Run, again?: Run | null): Results {
  const one = tally(command, first)
  if (again?.ending !== 'finished') return one
  const other = tally(command, again)
  const [best, rest] = failuresIn(other) < failuresIn(one) ? [other, one] : [one, other]
  for (const [failing, passing] of [[best, rest] as const, [rest, best] as const]) {
    for (const [key, test] of failing.tests) {
      const twin = passing.tests.get(key)
      if (test.failed > (twin?.failed ?? 0) && (twin || test.of !== 'test')) best.flaky.set(key, test)
    }
  }
  // A name with a date or an address in it is another on every run, and must not seem to have vanished.
  if (best.flaky.size === 0)
    for (const [key, { failed }] of best.tests) if (!failed && !rest.tests.has(key)) best.tests.delete(key)
  return best
}

/** What kept a test from running there, if anything did. */
export const brokenFor = ({ broken }: Results, { file }: Pick<Tally, 'file'>): Tally | undefined =>
  broken.find((suite) => suite.file === null || file === null || `${file}/`.startsWith(`${suite.file}/`))

/** Gives the tests that were moved to another file the keys that they have now. */
export function followMoves(now: Results, old: Results, oldTests: Results): [Results, Results] {
  const gone = Map.groupBy(
    [...old.tests].filter(([key]) => !now.tests.has(key)),
    ([, { name }]) => name,
  )
  const moved = new Map<string, string>()
  for (const [key, { name }] of now.tests) {
    const from = old.tests.has(key) || oldTests.tests.has(key) ? undefined : gone.get(name)?.pop()
    if (from) moved.set(from[0], key)
  }
  const rekeyed = (tests: Map<string, Tally>) => new Map([...tests].map(([key, test]) => [moved.get(key) ?? key, test]))
  const followed = (side: Results): Results => ({ ...side, tests: rekeyed(side.tests), flaky: rekeyed(side.flaky) })
  return moved.size === 0 ? [old, oldTests] : [followed(old), followed(oldTests)]
}
