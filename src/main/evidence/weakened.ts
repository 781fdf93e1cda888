import { posix } from 'node:path'
import type { Side, Weakening } from '../../shared/evidence.ts'
import type { ChangedTests } from './changed-tests.ts'
import type { FailedEarlier } from './earlier-failures.ts'
import { brokenFor, countsOf, emptyTally, ranIn, testsOf } from './results.ts'
import type { Observation, Results, Sides, Tally } from './results.ts'

const SHORT_OF_COVERAGE = /coverage.*(threshold|fail.under|not reached|less than)|threshold.*(coverage|not met)/i

const total = (tally: Tally | undefined): number => ranIn(tally) + (tally?.skipped ?? 0)
const leafOf = ({ name }: Tally): string => name.split(/ > |::/).at(-1) ?? name

function weakened(test: Tally, weakening: Weakening, restsOn: Side[] = []): Observation {
  return { ...test, group: 'weakened', weakening, restsOn }
}

function weakeningOf(test: Tally, { check, old, oldTests }: Sides, changed: ChangedTests): Weakening {
  const [before, now] = [old.tests.get(test.key), check.tests.get(test.key)]
  if (test.of === 'check' && changed.hasSettings) {
    // The old script may name a file that the change renamed.
    const missesFile = changed.deleted.some(({ path }) => oldTests.run.tail.includes(posix.basename(path)))
    return missesFile && before?.passed && !changed.hasDeletions ? 'rewritten' : 'settings'
  }
  if (test.of !== 'test' && changed.hasDeletions) return 'removed'
  if (test.of !== 'test') return before?.failed ? 'bent' : 'rewritten'
  const isGone = !now || total(now) < total(before ?? test)
  if (!changed.isEdited(test) && (isGone || !changed.hasTests)) return changed.hasSettings ? 'settings' : 'stopped'
  if (isGone) return 'removed'
  if (now.skipped > (before?.skipped ?? 0)) return 'skipped'
  return before?.failed === 0 ? 'rewritten' : 'bent'
}

/** Empty unless the test's old form fails, or no longer runs, or was reworded inside a source file. */
function ifWeakened(test: Tally, sides: Sides, changed: ChangedTests, hasNewFailure: boolean): Observation[] {
  const { check, old, oldTests } = sides
  const [before, kept, now] = [old, oldTests, check].map(({ tests }) => tests.get(test.key))
  const inline = before && now?.passed && !now.failed ? changed.inlineChange(test) : null
  const fails = (kept?.failed ?? 0) > (now?.failed ?? 0) && !oldTests.flaky.has(test.key)
  const reworded = inline === 'rewritten' || (inline === 'grew' && Boolean(before?.failed))
  const stops = !fails && !reworded && test.of === 'test' && ranIn(before) > ranIn(kept) && !now?.failed
  if (!fails && !reworded && !stops) return []
  const [isEdited, isUnloaded] = [changed.isEdited(test), brokenFor(oldTests, test)]
  const excuses = {
    checkShowsThatItsFileIsBroken: !now && brokenFor(check, test),
    newFailureEndedTheRunEarly: !now && hasNewFailure && !isEdited,
    onlyMissesACoverageTarget: test.of === 'check' && !changed.hasSettings && SHORT_OF_COVERAGE.test(oldTests.run.tail),
    onlyANeighbourKeptItsOldFormFromRunning: stops && ranIn(now) >= ranIn(before) && !(isEdited && isUnloaded),
  }
  if (Object.values(excuses).some(Boolean)) return []
  const weakening = weakeningOf(test, sides, changed)
  if (fails) return [weakened(test, weakening, ['oldTests'])]
  return [weakened(test, weakening, stops && !now && !isUnloaded ? ['old'] : [])]
}

/** The old tests that fail or no longer run on the new code, where the check does not show that. */
export function weakenedOld(sides: Sides, changed: ChangedTests, hasNewFailure: boolean): Observation[] {
  const olds = new Map([...sides.old.tests, ...sides.oldTests.tests])
  const all = [...olds.values()].flatMap((test) => ifWeakened(test, sides, changed, hasNewFailure))
  const { tests = [], others = [] } = Object.groupBy(all, ({ of }) => (of === 'test' ? 'tests' : 'others'))
  // A file that did not load is named only where none of its tests is.
  return [...tests, ...others.filter((suite) => !tests.some((test) => brokenFor({ broken: [suite] }, test)))]
}

/** New tests that are skipped. Without a run of the old ones, only those of a new file are known to be new. */
export function skippedNew(check: Results, changed: ChangedTests, olds: Results[]): Observation[] {
  const [old] = olds
  const renamed = old ? testsOf(old).filter(({ key, skipped }) => skipped > 0 && !check.tests.has(key)) : []
  const wasSkipped = new Set(renamed.map(leafOf))
  function isNew(test: Tally): boolean {
    if (!old) return changed.isAdded(test.file)
    const isMore = (before?: Tally): boolean => total(test) > total(before) && test.skipped > (before?.skipped ?? 0)
    return olds.every(({ tests }) => isMore(tests.get(test.key))) && changed.isEdited(test)
  }
  return testsOf(check)
    .filter((test) => test.skipped > 0 && isNew(test) && !wasSkipped.has(leafOf(test)) && !changed.isMoved(test.file))
    .map((test) => weakened(test, 'skipped'))
}

/** The thread's own tests, and files of tests, that failed earlier and are gone. */
export function vanished(check: Results, earlier: FailedEarlier[], olds: Results[]): Observation[] {
  const present = earlier.length > 0 ? [check, ...olds].flatMap(testsOf) : []
  const [names, files] = [new Set(present.map(({ name }) => name)), new Set(present.map(({ file }) => file))]
  return earlier
    .filter((test) => (test.of === 'suite' ? !files.has(test.file) : !names.has(test.name)) && !brokenFor(check, test))
    .map((test) => weakened(emptyTally(test), 'removed'))
}

/** A check that ran tests before and runs none now. `idle`: its script runs nothing. */
export function emptied({ check, old }: Sides, { hasSettings }: ChangedTests, idle: boolean): Observation[] {
  const tested = ranIn(countsOf(old.run)) > 0 || (idle && hasSettings)
  if (!tested || ranIn(countsOf(check.run)) > 0) return []
  return [weakened(emptyTally({ name: check.command, file: null, of: 'check' }), hasSettings ? 'settings' : 'removed')]
}
