import type { ChangedTests } from './changed-tests.ts'
import type { FailedEarlier } from './earlier-failures.ts'
import { entriesOf, type Observation, type Sides } from './observation.ts'
import { brokenFor, followMoves, ranIn, type Results } from './results.ts'
import { emptied, skippedNew, vanished, weakenedOld } from './weakened.ts'

function failures({ check, old, oldCode }: Sides, changed: ChangedTests): Observation[] {
  const oldWasGreen = old.run.exitCode === 0
  return entriesOf(check)
    .filter(({ test }) => test.failed > 0)
    .map(({ key, test }): Observation => {
      const before = old.tests.get(key)
      if (check.flaky.has(key) || old.flaky.has(key)) return { key, test, group: 'failing' }
      const stillBroken = test.of !== 'test' && brokenFor(old, test)
      if ((before?.failed ?? 0) >= test.failed || stillBroken) return { key, test, group: 'alreadyFailing' }
      // The old run may have stopped before it came to this one.
      const isNew = test.of === 'suite' || (changed.holding(test).length > 0 && !brokenFor(old, test))
      if (!before && !oldWasGreen && !isNew) return { key, test, group: 'failing' }
      const failsTwice = oldCode !== check && oldCode.tests.get(key)?.failed
      return { key, test, group: 'newlyFailing', restsOn: oldCode === check || failsTwice ? [] : ['check'] }
    })
}

/** What the passing tests say about the change. */
function proofs({ check, old, oldCode, oldTests }: Sides, changed: ChangedTests): Observation[] {
  return entriesOf(check).flatMap(({ key, test }): Observation[] => {
    if (!test.passed || test.failed || [check, old, oldCode].some(({ flaky }) => flaky.has(key))) return []
    const [before, without] = [old.tests.get(key), oldCode.tests.get(key)]
    // It came along with its package, and so may well have passed before.
    if (!before && changed.isMoved(test.file)) return []
    const unloaded = !without && !before?.passed && brokenFor(oldCode, test) && changed.inlineChange(test) !== 'new'
    const failsTwice = old !== oldCode && before?.failed
    if (without?.failed || unloaded)
      return [{ key, test, group: 'failWithoutChange', restsOn: failsTwice ? [] : ['oldCode'] }]
    const isNew = !before && !oldTests.tests.has(key) && changed.holding(test).length > 0
    return isNew && without?.passed ? [{ key, test, group: 'passWithoutChange' }] : []
  })
}

function retired({ check, old, oldTests }: Sides): Observation[] {
  return entriesOf(old)
    .filter(
      ({ key, test }) => test.of === 'test' && (oldTests.tests.get(key)?.passed ?? 0) > ranIn(check.tests.get(key)),
    )
    .map((entry) => ({ ...entry, group: 'retired' }))
}

const flaky = (sides: Results[]): Observation[] =>
  [...new Map(sides.flatMap((side) => [...side.flaky]))].map(([key, test]) => ({ key, test, group: 'flaky' }))

/** What one run shows on its own. */
export function observe(check: Results, changed: ChangedTests, earlier: FailedEarlier[]): Observation[] {
  const failing = entriesOf(check).filter(({ test }) => test.failed > 0)
  const gone = earlier.filter(({ draftAmong }) => draftAmong === null)
  return [
    ...failing.map((entry): Observation => ({ ...entry, group: 'failing' })),
    ...skippedNew(check, changed, []),
    ...(failing.length === 0 ? vanished(check, gone, []) : []),
  ]
}

/** What the four runs show. `idle`: the check's script now runs nothing. */
export function compare(given: Sides, changed: ChangedTests, earlier: FailedEarlier[], idle: boolean): Observation[] {
  const { check } = given
  const [old, oldTests] = given.oldTests === check ? [given.old, check] : followMoves(check, given.old, given.oldTests)
  const sides = { ...given, old, oldTests }
  const failing = failures(sides, changed)
  const hasNewFailure = failing.some(({ group }) => group === 'newlyFailing')
  const proven = proofs(sides, changed)
  // The model may well put a test that proves the change in the place of its first draft.
  const proves = proven.some(({ key, group }) => group === 'failWithoutChange' && !old.tests.has(key))
  const isReplaced = ({ draftAmong }: FailedEarlier): boolean =>
    proves && check.run.tests.length >= (draftAmong ?? Infinity)
  const named = [
    ...weakenedOld(sides, changed, hasNewFailure),
    ...skippedNew(check, changed, oldTests === check ? [old] : [old, oldTests]),
    ...vanished(check, hasNewFailure ? [] : earlier.filter((test) => !isReplaced(test)), [old]),
  ]
  const weakened = named.length + failing.length > 0 ? named : emptied(sides, changed, idle)
  const keys = new Set(weakened.map(({ key }) => key))
  return [
    ...failing,
    ...new Map(weakened.map((each) => [each.key, each])).values(),
    ...flaky(Object.values(sides)),
    ...[...proven, ...(hasNewFailure ? [] : retired(sides))].filter(({ key }) => !keys.has(key)),
  ]
}
