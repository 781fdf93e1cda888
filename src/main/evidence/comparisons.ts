import { Refusal } from '../../shared/errors.ts'
import { Side, type Proof } from '../../shared/evidence.ts'
import type { ChangedTests } from './changed-tests.ts'
import type { Inspection } from './checks/scripts.ts'
import { compare, observe } from './compare.ts'
import type { FailedEarlier } from './earlier-failures.ts'
import type { Check } from './plan.ts'
import type { Run } from './records.ts'
import { resultsOf, testsOf, type Observation, type Results, type Sides, type Tally } from './results.ts'

/** A check's run on the present files, and the change that it is held against. */
export interface Subject {
  check: Check
  inspection: Inspection
  run: Run
  changed: ChangedTests
  earlier: FailedEarlier[]
  /** Changed tests whose old form went with the snapshots. */
  lost: string[]
}

export interface Comparison {
  /** Null unless they were compared. */
  sides: Sides | null
  observations: Observation[]
  notCompared: Proof['notCompared']
  /** The files of tests that may have been weakened unseen. */
  uncompared: string[]
}

/** `control` is the present files in a private view. */
export type RunSide = (side: Side | 'control', again: boolean) => Promise<Run>

const WHERE = { old: 'On the old files', oldCode: 'On the old code', oldTests: 'With the old tests' }
const UNREAD = 'No test opened the changed source files. The tests may run a built or installed copy.'
const LACKS_PACKAGE = /Cannot find (module|package) '[^./]|No module named|Failed to (resolve import|load url) "?[^./]/

/** A linter or type checker that passes under unchanged settings has nothing to be compared with. */
export const needsComparing = ({ check, run, changed }: Subject): boolean =>
  run.ending === 'finished' && (check.kind === 'test' || run.exitCode !== 0 || changed.files.length > 0)

/** What is known from the check's own run alone. */
export function withoutComparing(subject: Subject, reason: string, canRun: boolean): Comparison {
  const { check, run, changed, earlier, lost } = subject
  if (!needsComparing(subject)) return { sides: null, observations: [], notCompared: null, uncompared: [] }
  const observations = observe(resultsOf(check.command, run), changed, earlier)
  return { sides: null, observations, notCompared: { reason, canRun }, uncompared: [...changed.doubtful, ...lost] }
}

/** Runs what is needed of the three other sides. `gap` says why they cannot tell what the change proves. */
async function runSides({ check, inspection, run: own, changed }: Subject, runSide: RunSide) {
  const { hasCode } = changed
  const hasTests = changed.files.length > 0
  // The change brought the check along, so it had nothing to fail before.
  const isNew =
    check.origin === 'added' || (!check.existed && !changed.hasExisting && inspection.scripts.every(changed.isAdded))
  const now = resultsOf(check.command, own)
  const nothing = (run: Run): Results => ({ ...now, run, tests: new Map(), broken: [], flaky: new Map() })
  let gap: string | null = null

  async function resultsOn(side: keyof typeof WHERE, isNeeded: boolean): Promise<Results> {
    const run = await runSide(side, false)
    if (run.ending === 'refused') throw new Refusal(`${run.cause}`)
    if (isNew && side !== 'oldCode' && hasTests && !run.counted && run.exitCode !== 0) return nothing(run)
    // Old tests that never end on the new code do not pass on it.
    if ((side === 'oldTests' || !hasCode) && run.ending === 'timeout')
      return resultsOf(check.command, { ...run, tail: run.cause ?? '' })
    const isBlind = own.counted && !run.counted && run.exitCode === 0 && side === 'oldCode'
    if (run.ending === 'finished' && !isBlind) return resultsOf(check.command, run)
    const cause = `${WHERE[side]}: ${run.cause ?? 'No test was counted.'}`
    if (isNeeded) throw new Refusal(cause)
    gap ??= cause
    return nothing(run)
  }

  const isMixed = hasCode && hasTests
  // If the old code never ends, the old tests on the new code still show what was weakened.
  const old = hasCode || hasTests ? await resultsOn('old', !isMixed) : now
  const sides: Sides = { check: now, old, oldTests: hasTests ? old : now, oldCode: hasCode ? old : now }
  if (isMixed) sides.oldTests = await resultsOn('oldTests', true)
  if (isMixed) sides.oldCode = await resultsOn('oldCode', false)

  const lacking = hasCode && changed.hasDependencies && old.broken.find(({ message }) => LACKS_PACKAGE.test(message))
  if (lacking) {
    gap = `The old code needs a package that is no longer installed, so ${lacking.name} does not load.`
    sides.old = sides.oldCode = nothing(old.run)
  }
  return { sides, gap }
}

/** A failure that only a view shows may be the view's doing. Returns the tests that cannot be judged there. */
async function failingInView(sides: Sides, likeInView: boolean, runSide: RunSide): Promise<Tally[]> {
  const { check } = sides
  const viewed = Object.values(sides).filter((side) => side !== check)
  const isAlike = likeInView && !viewed.some(({ run }) => run.copied)
  if (isAlike && viewed.some(({ run }) => run.exitCode === 0)) return []
  const run = await runSide('control', false)
  if (run.ending !== 'finished') throw new Refusal(`In a private view: ${run.cause}`)
  const all = testsOf(resultsOf(check.command, run))
  const differing = all.filter(({ key, failed }) => failed > (check.tests.get(key)?.failed ?? 0))
  const first = differing.find(({ of }) => of !== 'test' || !isAlike)
  if (!first) return differing
  throw new Refusal(`${first.name} fails in a private view of the same files, so the old ones cannot be judged there.`)
}

/** What the sides show, once each has run again whose one run a finding rests on. That run joins `sides`. */
async function confirmed(subject: Subject, sides: Sides, likeInView: boolean, runSide: RunSide) {
  const { check, changed, earlier, inspection } = subject
  const doubted = compare(sides, changed, earlier, inspection.idle).flatMap(({ restsOn = [] }) => restsOn)
  for (const first of new Set(doubted.map((side) => sides[side]).filter(({ run }) => run.ending === 'finished'))) {
    const names = Side.options.filter((side) => sides[side] === first)
    const both = resultsOf(check.command, first.run, await runSide(names[0] ?? 'check', true))
    for (const side of names) sides[side] = both
  }
  const found = compare(sides, changed, earlier, inspection.idle)
  const dependsOnView = ({ group }: Observation): boolean =>
    group === 'failWithoutChange' || (group === 'weakened' && sides.oldTests !== sides.check)
  const unsteady = found.some(dependsOnView) ? await failingInView(sides, likeInView, runSide) : []
  const keys = new Set(unsteady.map(({ key }) => key))
  const stands = (test: Observation): boolean =>
    !keys.has(test.key) || !dependsOnView(test) || (test.group === 'weakened' && changed.isEdited(test))
  return [...found.filter(stands), ...unsteady.map((test): Observation => ({ ...test, group: 'flaky' }))]
}

/**
 * Holds a check's run against the old files. Throws a Refusal where it cannot tell whether a test was weakened.
 * `likeInView`: that run had what a view has, which is the sandbox, and no server of the thread's to talk to.
 */
export async function runComparisons(subject: Subject, likeInView: boolean, runSide: RunSide): Promise<Comparison> {
  const { sides, gap } = await runSides(subject, runSide)
  const found = await confirmed(subject, sides, likeInView, runSide)
  const uncaptured = subject.changed.all.filter(({ before }) => before === 'uncaptured')
  // That a test does the same on the old code means nothing, unless that code really ran.
  const isUnread = sides.oldCode.run.unread && !found.some(({ group }) => group === 'failWithoutChange')
  const doubt = uncaptured[0] ? `The old form of ${uncaptured[0].path} is not in the snapshots.` : isUnread && UNREAD
  const isSame = found.some(({ group }) => group === 'passWithoutChange' || group === 'alreadyFailing')
  const reason = gap ?? (isSame && doubt)
  const doubted = found
    .filter(({ group }) => group !== 'passWithoutChange')
    .map((test): Observation => (test.group === 'alreadyFailing' ? { ...test, group: 'failing' } : test))
  return {
    sides,
    observations: doubt ? doubted : found,
    notCompared: reason ? { reason, canRun: false } : null,
    uncompared: [...uncaptured.filter(({ role }) => role !== 'code').map(({ path }) => path), ...subject.lost],
  }
}
