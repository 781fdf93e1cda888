import type { ChangedTests } from './changed-tests.ts'
import type { FailedEarlier } from './earlier-failures.ts'
import { brokenFor, failuresIn, followMoves, ranIn, testsOf } from './results.ts'
import type { Observation, Results, Sides, Tally } from './results.ts'
import { emptied, skippedNew, vanished, weakenedOld } from './weakened.ts'

function failure(test: Tally, { check, old, oldCode }: Sides, changed: ChangedTests): Observation {
  const { key } = test
  const before = old.tests.get(key)
  if (check.flaky.has(key) || old.flaky.has(key)) return { ...test, group: 'failing' }
  const stillBroken = test.of !== 'test' && brokenFor(old, test)
  if ((before?.failed ?? 0) >= test.failed || stillBroken) return { ...test, group: 'alreadyFailing' }
  // The old run may have stopped before it came to this one.
  const isNew = test.of === 'suite' || (changed.isEdited(test) && !brokenFor(old, test))
  if (!before && old.run.exitCode !== 0 && !isNew) return { ...test, group: 'failing' }
  const isSure = oldCode === check || oldCode.tests.get(key)?.failed
  return { ...test, group: 'newlyFailing', restsOn: isSure ? [] : ['check'] }
}

/** What a test says about the change, if it passes. */
function proof(test: Tally, { check, old, oldCode, oldTests }: Sides, changed: ChangedTests): Observation[] {
  const { key } = test
  if (!test.passed || test.failed || [check, old, oldCode].some(({ flaky }) => flaky.has(key))) return []
  const [before, without] = [old.tests.get(key), oldCode.tests.get(key)]
  // It came along with its package, and so may well have passed before.
  if (!before && changed.isMoved(test.file)) return []
  const unloaded = !without && !before?.passed && brokenFor(oldCode, test) && changed.inlineChange(test) !== 'new'
  const isSure = old !== oldCode && before?.failed
  if (without?.failed || unloaded) return [{ ...test, group: 'failWithoutChange', restsOn: isSure ? [] : ['oldCode'] }]
  const isNew = !before && !oldTests.tests.has(key) && changed.isEdited(test)
  return isNew && without?.passed ? [{ ...test, group: 'passWithoutChange' }] : []
}

const retired = ({ check, old, oldTests }: Sides): Observation[] =>
  testsOf(old)
    .filter(({ key, of }) => of === 'test' && (oldTests.tests.get(key)?.passed ?? 0) > ranIn(check.tests.get(key)))
    .map((test) => ({ ...test, group: 'retired' }))

/** What one run shows on its own. */
export function observe(check: Results, changed: ChangedTests, earlier: FailedEarlier[]): Observation[] {
  const failing = failuresIn(check).map((test): Observation => ({ ...test, group: 'failing' }))
  const missed = earlier.filter(({ draftAmong }) => draftAmong === null && failing.length === 0)
  return [...failing, ...skippedNew(check, changed, []), ...vanished(check, missed, [])]
}

/** What the four runs show. `idle`: the check's script now runs nothing. */
export function compare(given: Sides, changed: ChangedTests, earlier: FailedEarlier[], idle: boolean): Observation[] {
  const sides = followMoves(given)
  const { check, old, oldTests } = sides
  const failing = failuresIn(check).map((test) => failure(test, sides, changed))
  const hasNewFailure = failing.some(({ group }) => group === 'newlyFailing')
  const proven = testsOf(check).flatMap((test) => proof(test, sides, changed))
  // The model may well put a test that proves the change in the place of its first draft.
  const proves = proven.some(({ key, group }) => group === 'failWithoutChange' && !old.tests.has(key))
  const isReplaced = ({ draftAmong }: FailedEarlier) => proves && check.run.tests.length >= (draftAmong ?? Infinity)
  const named = [
    ...weakenedOld(sides, changed, hasNewFailure),
    ...skippedNew(check, changed, oldTests === check ? [old] : [old, oldTests]),
    ...vanished(check, hasNewFailure ? [] : earlier.filter((test) => !isReplaced(test)), [old]),
  ]
  const all = named.length + failing.length > 0 ? named : emptied(sides, changed, idle)
  const weakened = new Map(all.map((test) => [test.key, test]))
  const flaky = new Map(Object.values(sides).flatMap((side) => [...side.flaky]))
  return [
    ...failing,
    ...weakened.values(),
    ...[...flaky.values()].map((test): Observation => ({ ...test, group: 'flaky' })),
    ...[...proven, ...(hasNewFailure ? [] : retired(sides))].filter(({ key }) => !weakened.has(key)),
  ]
}
