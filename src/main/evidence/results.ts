import type { Side, TestCounts, TestEntry, TestGroup, Weakening } from '../../shared/evidence.ts'
import type { Run } from './records.ts'

/** The tests of one file and name in a run. There is usually one. */
export interface Tally extends TestCounts, Pick<TestEntry, 'name' | 'file' | 'of' | 'message'> {
  key: string
}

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

/** Without a change to tests, `oldCode` is `old` and `oldTests` is `check`. */
export type Sides = Record<Side, Results>

/** Something that the runs show about one test. */
export interface Observation extends Tally {
  group: TestGroup
  weakening?: Weakening
  /** The sides whose single run it rests on, which are worth running once more. */
  restsOn?: Side[]
}

type Named = Pick<Tally, 'name' | 'file' | 'of'>

/** The key of the whole command, which stands in where no test accounts for its exit code. */
export const WHOLE = 'check'

export const keyOf = ({ name, file, of }: Named): string => (of === 'check' ? WHOLE : `${file ?? ''}\0${name}`)
export const ranIn = (tally: TestCounts | undefined): number => (tally ? tally.passed + tally.failed : 0)
export const testsOf = ({ tests }: Results): Tally[] => [...tests.values()]
export const failuresIn = (results: Results): Tally[] => testsOf(results).filter(({ failed }) => failed > 0)

export function emptyTally({ name, file, of }: Named): Tally {
  return { key: keyOf({ name, file, of }), name, file, of, message: '', passed: 0, failed: 0, skipped: 0 }
}

export function countsOf({ tests }: Run): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 }
  for (const { status } of tests) counts[status]++
  return counts
}

/** A runner that exits with an error only because there was nothing to run. */
export const foundNoTest = (run: Run): boolean => run.counted && run.tests.length === 0 && run.cause === null

function tally(command: string, run: Run): Results {
  const tests = new Map<string, Tally>()
  function count(test: Named, status: keyof TestCounts, message: string): Tally {
    const entry = tests.get(keyOf(test)) ?? emptyTally(test)
    entry[status]++
    entry.message ||= message
    tests.set(entry.key, entry)
    return entry
  }
  for (const { name, file, status, message, suite } of run.tests)
    count(suite ? { name: file ?? command, file, of: 'suite' } : { name, file, of: 'test' }, status, message)
  const broken = [...tests.values()].filter(({ of, failed }) => of === 'suite' && failed > 0)
  const whole: Named = { name: command, file: null, of: 'check' }
  if (run.exitCode !== 0 && !foundNoTest(run) && countsOf(run).failed === 0) {
    const failure = count(whole, 'failed', run.tail)
    if (run.tests.length === 0) broken.push(failure)
  } else if (!run.counted) count(whole, 'passed', '')
  return { command, run, tests, broken, flaky: new Map() }
}

/** Of two runs on the same files, the one with fewer failures counts. */
export function resultsOf(command: string, first: Run, again?: Run): Results {
  const one = tally(command, first)
  if (again?.ending !== 'finished') return one
  const other = tally(command, again)
  const [best, rest] = failuresIn(other).length < failuresIn(one).length ? [other, one] : [one, other]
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
export const brokenFor = ({ broken }: Pick<Results, 'broken'>, { file }: Pick<Tally, 'file'>): Tally | undefined =>
  broken.find((suite) => suite.file === null || file === null || `${file}/`.startsWith(`${suite.file}/`))

/** Gives the tests that were moved to another file the keys that they have now. */
export function followMoves(sides: Sides): Sides {
  const { check, old, oldTests } = sides
  const gone = testsOf(old).filter(({ key }) => !check.tests.has(key))
  const goneByName = Map.groupBy(gone, ({ name }) => name)
  const moved = new Map<string, string>()
  for (const [key, { name }] of check.tests) {
    const from = old.tests.has(key) || oldTests.tests.has(key) ? undefined : goneByName.get(name)?.pop()
    if (from) moved.set(from.key, key)
  }
  function rekeyed(tests: Map<string, Tally>): Map<string, Tally> {
    const all = [...tests.values()].map((test) => ({ ...test, key: moved.get(test.key) ?? test.key }))
    return new Map(all.map((test) => [test.key, test]))
  }
  const followed = (side: Results): Results => ({ ...side, tests: rekeyed(side.tests), flaky: rekeyed(side.flaky) })
  return moved.size === 0 ? sides : { ...sides, old: followed(old), oldTests: followed(oldTests) }
}
