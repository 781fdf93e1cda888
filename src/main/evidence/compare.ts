import type { Side, TestGroup, Weakening } from '../../shared/evidence.ts'
import type { ChangedTests } from './changed-tests.ts'
import { brokenFor, countsOf, followMoves, keyOf, ranIn, WHOLE, type Results, type Tally } from './results.ts'

/** Something that the runs show about one test. */
export interface Observation {
  key: string
  test: Tally
  group: TestGroup
  weakening?: Weakening
  /** The sides whose single run it rests on, which are worth running once more. */
  restsOn?: Side[]
}

/** One of the thread's own tests that failed earlier. `inPassing`: only in a run of the model's, while it worked. */
export type FailedEarlier = Pick<Tally, 'name' | 'file'> & { inPassing: boolean }

/** Without a change to tests, `oldCode` is `old` and `oldTests` is `check`. */
export type Sides = Record<Side, Results>

const NONE = { passed: 0, failed: 0, skipped: 0 }
const total = (tally: Tally | undefined): number => ranIn(tally) + (tally?.skipped ?? 0)
const entriesOf = ({ tests }: Results) => [...tests].map(([key, test]) => ({ key, test }))

function failures({ check, old, oldCode }: Sides, changed: ChangedTests): Observation[] {
  const oldWasGreen = old.run.exitCode === 0
  return entriesOf(check)
    .filter(({ test }) => test.failed > 0)
    .map(({ key, test }): Observation => {
      const before = old.tests.get(key)
      if (check.flaky.has(key) || old.flaky.has(key)) return { key, test, group: 'failing' }
      if ((before?.failed ?? 0) >= test.failed || (!before && brokenFor(old, test)))
        // Tests that never opened the old source may run a built copy of the new.
        return { key, test, group: old.run.unread ? 'failing' : 'alreadyFailing' }
      // The old run may have stopped before it came to this one.
      if (!before && !oldWasGreen && test.of !== 'suite' && changed.holding(test).length === 0)
        return { key, test, group: 'failing' }
      const failsTwice = oldCode !== check && oldCode.tests.get(key)?.failed
      return { key, test, group: 'newlyFailing', restsOn: oldCode === check || failsTwice ? [] : ['check'] }
    })
}

/** How a test came to be weakened, given that its old form fails or no longer runs. */
function weakeningOf(test: Tally, before: Tally | undefined, now: Tally | undefined, changed: ChangedTests): Weakening {
  const passedBefore = before !== undefined && before.failed === 0
  if (test.of !== 'test') {
    if (test.of === 'check' && changed.hasSettings) return 'settings'
    return changed.hasDeletions ? 'removed' : before?.failed ? 'bent' : 'rewritten'
  }
  const isEdited = changed.holding(test).length > 0
  const elsewhere = changed.hasSettings ? 'settings' : 'stopped'
  if (!isEdited && !changed.hasTests) return elsewhere
  if (!now || total(now) < total(before ?? test)) return isEdited ? 'removed' : elsewhere
  if (now.skipped > (before?.skipped ?? 0)) return 'skipped'
  return passedBefore ? 'rewritten' : 'bent'
}

/** The old tests that fail or no longer run on the new code, where the check does not show that. */
function weakenedOld({ check, old, oldTests }: Sides, changed: ChangedTests, hasNewFailure: boolean): Observation[] {
  const found: Observation[] = []
  const unloaded: Observation[] = []
  for (const [key, test] of new Map([...old.tests, ...oldTests.tests])) {
    const [before, kept, now] = [old.tests.get(key), oldTests.tests.get(key), check.tests.get(key)]
    const fails = (kept?.failed ?? 0) > (now?.failed ?? 0) && !oldTests.flaky.has(key)
    const stops = test.of === 'test' && ranIn(before) > ranIn(kept) && !now?.failed
    const inline = before && now?.passed && !now.failed ? changed.inlineChange(test) : null
    const isReworded = inline === 'rewritten' || (inline === 'grew' && Boolean(before?.failed))
    if ((!fails && !stops && !isReworded) || (!now && brokenFor(check, test))) continue
    // A new failure can end a run early, and the tests behind it are not to blame.
    if (!now && hasNewFailure && changed.holding(test).length === 0) continue
    // The old tests may pass and still fall short of a coverage target that the new ones meet.
    if (key === WHOLE && oldTests.run.tests.length > 0 && !changed.hasSettings) continue
    // It still runs and its file is as it was: only a neighbour kept its old form from running.
    const isBystander = !fails && !isReworded && ranIn(now) >= ranIn(before)
    if (isBystander && !(brokenFor(oldTests, test) && changed.holding(test).length > 0)) continue

    const restsOn: Side[] = fails ? ['oldTests'] : stops && !now && !brokenFor(oldTests, test) ? ['old'] : []
    const weakening = weakeningOf(test, before, now, changed)
    const list = test.of === 'test' ? found : unloaded
    list.push({ key, test, group: 'weakened', weakening, restsOn })
  }
  // A file that did not load is named only where none of its tests is.
  const named = (suite: Tally): boolean => found.some(({ test }) => brokenFor({ ...oldTests, broken: [suite] }, test))
  return [...found, ...unloaded.filter(({ test }) => !named(test))]
}

/** New tests that are skipped. Without a run of the old ones, only those of a new file are known to be new. */
function skippedNew(check: Results, changed: ChangedTests, olds: Results[]): Observation[] {
  const isNew = (key: string, test: Tally): boolean =>
    olds.length === 0
      ? changed.isAdded(test.file)
      : olds.every(
          (side) => total(test) > total(side.tests.get(key)) && test.skipped > (side.tests.get(key)?.skipped ?? 0),
        ) && changed.holding(test).length > 0
  return entriesOf(check)
    .filter(({ key, test }) => test.skipped > 0 && isNew(key, test))
    .map((entry) => ({ ...entry, group: 'weakened', weakening: 'skipped' }))
}

function vanished(check: Results, earlier: FailedEarlier[], olds: Results[]): Observation[] {
  if (earlier.length === 0) return []
  const names = new Set([check, ...olds].flatMap(({ tests }) => [...tests.values()].map(({ name }) => name)))
  return earlier
    .filter((test) => !names.has(test.name) && !brokenFor(check, test))
    .map(({ name, file }) => ({ name, file, of: 'test' as const, message: '', ...NONE }))
    .map((test) => ({ key: keyOf(test), test, group: 'weakened', weakening: 'removed' }))
}

/** What the passing tests say about the change. */
function proofs({ check, old, oldCode, oldTests }: Sides, changed: ChangedTests): Observation[] {
  return entriesOf(check).flatMap(({ key, test }): Observation[] => {
    if (!test.passed || test.failed || [check, old, oldCode].some(({ flaky }) => flaky.has(key))) return []
    const [before, without] = [old.tests.get(key), oldCode.tests.get(key)]
    const unloaded = !without && !before?.passed && brokenFor(oldCode, test) && changed.inlineChange(test) !== 'new'
    const failsTwice = old !== oldCode && before?.failed
    if (without?.failed || unloaded)
      return [{ key, test, group: 'failWithoutChange', restsOn: failsTwice ? [] : ['oldCode'] }]
    const isNew = !before && !oldTests.tests.has(key) && changed.holding(test).length > 0
    return isNew && without?.passed && !oldCode.run.unread ? [{ key, test, group: 'passWithoutChange' }] : []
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
  const gone = earlier.filter(({ inPassing }) => !inPassing)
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
  // The model may well replace a first draft of a test, if a new one then proves the change.
  const isReplaced = proven.some(({ key, group }) => group === 'failWithoutChange' && !old.tests.has(key))
  const gone = hasNewFailure ? [] : earlier.filter(({ inPassing }) => !inPassing || !isReplaced)
  const weakened = [
    ...weakenedOld(sides, changed, hasNewFailure),
    ...skippedNew(check, changed, oldTests === check ? [old] : [old, oldTests]),
    ...vanished(check, gone, [old]),
  ]
  const stoppedTesting =
    ranIn(countsOf(check.run)) === 0 &&
    !failing.length &&
    (ranIn(countsOf(old.run)) > 0 || (idle && changed.hasSettings))
  if (stoppedTesting && weakened.length === 0) {
    const test: Tally = { name: check.command, file: null, of: 'check', message: '', ...NONE }
    weakened.push({ key: WHOLE, test, group: 'weakened', weakening: changed.hasSettings ? 'settings' : 'removed' })
  }
  const keys = new Set(weakened.map(({ key }) => key))
  return [
    ...failing,
    ...new Map(weakened.map((each) => [each.key, each])).values(),
    ...flaky(Object.values(sides)),
    ...[...proven, ...(hasNewFailure ? [] : retired(sides))].filter(({ key }) => !keys.has(key)),
  ]
}
