import { posix } from 'node:path'
import type { Side, Weakening } from '../../shared/evidence.ts'
import type { ChangedTests } from './changed-tests.ts'
import type { FailedEarlier } from './earlier-failures.ts'
import { entriesOf, type Observation, type Sides } from './observation.ts'
import { brokenFor, countsOf, keyOf, ranIn, WHOLE, type Results, type Tally } from './results.ts'

const NONE = { message: '', passed: 0, failed: 0, skipped: 0 }
const SHORT_OF_COVERAGE = /coverage.*(threshold|fail.under|not reached|less than)|threshold.*(coverage|not met)/i

const total = (tally: Tally | undefined): number => ranIn(tally) + (tally?.skipped ?? 0)
const leafOf = ({ name }: Tally): string => name.split(/ > |::/).at(-1) ?? name

/** An old test whose old form fails, or no longer runs, or was reworded inside a source file. */
interface Suspect {
  key: string
  test: Tally
  /** With the old code, and in the check. */
  before: Tally | undefined
  now: Tally | undefined
  sign: 'fails' | 'stops' | 'reworded'
  /** A changed file holds it. */
  isEdited: boolean
}

function suspects({ check, old, oldTests }: Sides, changed: ChangedTests): Suspect[] {
  return [...new Map([...old.tests, ...oldTests.tests])].flatMap(([key, test]) => {
    const [before, kept, now] = [old.tests.get(key), oldTests.tests.get(key), check.tests.get(key)]
    const inline = before && now?.passed && !now.failed ? changed.inlineChange(test) : null
    const signs = {
      fails: (kept?.failed ?? 0) > (now?.failed ?? 0) && !oldTests.flaky.has(key),
      reworded: inline === 'rewritten' || (inline === 'grew' && Boolean(before?.failed)),
      stops: test.of === 'test' && ranIn(before) > ranIn(kept) && !now?.failed,
    }
    const sign = (['fails', 'reworded', 'stops'] as const).find((each) => signs[each])
    return sign ? { key, test, before, now, sign, isEdited: changed.holding(test).length > 0 } : []
  })
}

function isExcused(
  { key, test, before, now, sign, isEdited }: Suspect,
  { check, oldTests }: Sides,
  changed: ChangedTests,
  hasNewFailure: boolean,
): boolean {
  const excuses = {
    checkShowsThatItsFileIsBroken: !now && brokenFor(check, test),
    newFailureEndedTheRunEarly: !now && hasNewFailure && !isEdited,
    oldTestsOnlyMissACoverageTarget: key === WHOLE && !changed.hasSettings && SHORT_OF_COVERAGE.test(oldTests.run.tail),
    onlyANeighbourKeptItsOldFormFromRunning:
      sign === 'stops' && ranIn(now) >= ranIn(before) && !(isEdited && brokenFor(oldTests, test)),
  }
  return Object.values(excuses).some(Boolean)
}

function weakeningOf({ test, before, now, isEdited }: Suspect, { oldTests }: Sides, changed: ChangedTests): Weakening {
  if (test.of === 'check' && changed.hasSettings) {
    // The old script may name a file that the change renamed.
    const missesFile = changed.deleted.some((path) => oldTests.run.tail.includes(posix.basename(path)))
    return missesFile && before?.passed && !changed.hasDeletions ? 'rewritten' : 'settings'
  }
  if (test.of !== 'test') return changed.hasDeletions ? 'removed' : before?.failed ? 'bent' : 'rewritten'
  const elsewhere = changed.hasSettings ? 'settings' : 'stopped'
  if (!isEdited && !changed.hasTests) return elsewhere
  if (!now || total(now) < total(before ?? test)) return isEdited ? 'removed' : elsewhere
  if (now.skipped > (before?.skipped ?? 0)) return 'skipped'
  return before?.failed === 0 ? 'rewritten' : 'bent'
}

/** The old tests that fail or no longer run on the new code, where the check does not show that. */
export function weakenedOld(sides: Sides, changed: ChangedTests, hasNewFailure: boolean): Observation[] {
  const { oldTests } = sides
  const all = suspects(sides, changed).filter((suspect) => !isExcused(suspect, sides, changed, hasNewFailure))
  const tests = all.filter(({ test }) => test.of === 'test')
  // A file that did not load is named only where none of its tests is.
  const isNamed = (suite: Tally): boolean => tests.some(({ test }) => brokenFor({ ...oldTests, broken: [suite] }, test))
  return [...tests, ...all.filter(({ test }) => test.of !== 'test' && !isNamed(test))].map((suspect) => {
    const { key, test, sign, now } = suspect
    const isGone = sign === 'stops' && !now && !brokenFor(oldTests, test)
    const restsOn: Side[] = sign === 'fails' ? ['oldTests'] : isGone ? ['old'] : []
    return { key, test, group: 'weakened', weakening: weakeningOf(suspect, sides, changed), restsOn }
  })
}

/** New tests that are skipped. Without a run of the old ones, only those of a new file are known to be new. */
export function skippedNew(check: Results, changed: ChangedTests, olds: Results[]): Observation[] {
  const [old] = olds
  const renamed = old ? entriesOf(old).filter(({ key, test }) => test.skipped > 0 && !check.tests.has(key)) : []
  const wasSkipped = new Set(renamed.map(({ test }) => leafOf(test)))
  const isMore = (test: Tally, before: Tally | undefined): boolean =>
    total(test) > total(before) && test.skipped > (before?.skipped ?? 0)
  const isNew = (key: string, test: Tally): boolean =>
    old
      ? olds.every(({ tests }) => isMore(test, tests.get(key))) && changed.holding(test).length > 0
      : changed.isAdded(test.file)
  return entriesOf(check)
    .filter(
      ({ key, test }) =>
        test.skipped > 0 && isNew(key, test) && !wasSkipped.has(leafOf(test)) && !changed.isMoved(test.file),
    )
    .map((entry) => ({ ...entry, group: 'weakened', weakening: 'skipped' }))
}

/** The thread's own tests, and files of tests, that failed earlier and are gone. */
export function vanished(check: Results, earlier: FailedEarlier[], olds: Results[]): Observation[] {
  const present = earlier.length > 0 ? [check, ...olds].flatMap(({ tests }) => [...tests.values()]) : []
  const [names, files] = [new Set(present.map(({ name }) => name)), new Set(present.map(({ file }) => file))]
  return earlier
    .filter((test) => (test.of === 'suite' ? !files.has(test.file) : !names.has(test.name)) && !brokenFor(check, test))
    .map(({ name, file, of }) => ({ name, file, of, ...NONE }))
    .map((test) => ({ key: keyOf(test), test, group: 'weakened', weakening: 'removed' }))
}

/** A check that ran tests before and runs none now. `idle`: its script runs nothing. */
export function emptied({ check, old }: Sides, changed: ChangedTests, idle: boolean): Observation[] {
  const tested = ranIn(countsOf(old.run)) > 0 || (idle && changed.hasSettings)
  if (!tested || ranIn(countsOf(check.run)) > 0) return []
  const test: Tally = { name: check.command, file: null, of: 'check', ...NONE }
  return [{ key: WHOLE, test, group: 'weakened', weakening: changed.hasSettings ? 'settings' : 'removed' }]
}
