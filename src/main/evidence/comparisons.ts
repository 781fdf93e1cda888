import { Refusal } from '../../shared/errors.ts'
import type { Side } from '../../shared/evidence.ts'
import type { ChangedTests } from './changed-tests.ts'
import { compare } from './compare.ts'
import type { FailedEarlier } from './earlier-failures.ts'
import type { Observation, Sides } from './observation.ts'
import type { Check } from './plan.ts'
import type { Run } from './records.ts'
import { resultsOf, type Results } from './results.ts'

/** `control` is the present files in a private view. */
export type RunSide = (side: Side | 'control', again: boolean) => Promise<Run>

export interface Subject {
  check: Check
  /** Its run on the present files. */
  run: Run
  changed: ChangedTests
  hasCodeChange: boolean
  /** The change brought the check along, so it had nothing to fail before. */
  isNew: boolean
  earlier: FailedEarlier[]
  idle: boolean
  /** That run had what a view has: the sandbox, and no server of the thread's to talk to. */
  likeInView: boolean
}

const WHERE = {
  check: '',
  old: 'On the old files',
  oldCode: 'On the old code',
  oldTests: 'With the old tests',
  control: 'In a private view',
}

const LACKS_PACKAGE = /Cannot find (module|package) '[^./]|No module named|Failed to (resolve import|load url) "?[^./]/
const NOTHING = { tests: new Map(), broken: [], flaky: new Map() }

/** A failure that only a view shows may be the view's doing. Returns the tests that cannot be judged there. */
async function failingInView(subject: Subject, sides: Sides, runSide: RunSide): Promise<Results['tests']> {
  const viewed = Object.values(sides).filter((side) => side !== sides.check)
  const isAlike = subject.likeInView && !viewed.some(({ run }) => run.copied)
  if (isAlike && viewed.some(({ run }) => run.exitCode === 0)) return new Map()
  const run = await runSide('control', false)
  if (run.ending !== 'finished') throw new Refusal(`${WHERE.control}: ${run.cause}`)
  const { tests } = resultsOf(subject.check.command, run)
  const differing = new Map(
    [...tests].filter(([key, { failed }]) => failed > (sides.check.tests.get(key)?.failed ?? 0)),
  )
  const [first] = [...differing.values()].filter(({ of }) => of !== 'test' || !isAlike)
  if (first)
    throw new Refusal(
      `${first.name} fails in a private view of the same files, so the old ones cannot be judged there.`,
    )
  return differing
}

/**
 * Runs what is needed of the three comparisons, and each once more whose one run a finding rests on. Throws a Refusal
 * where it cannot tell whether a test was weakened. `gap` says why it cannot tell what the change proves.
 */
export async function runComparisons(
  subject: Subject,
  runSide: RunSide,
): Promise<{ sides: Sides; observations: Observation[]; gap: string | null }> {
  const { check, changed, hasCodeChange, earlier, idle } = subject
  const hasTestChange = changed.files.length > 0
  const now = resultsOf(check.command, subject.run)
  const nothing = (run: Run): Results => ({ ...now, ...NOTHING, run })
  let gap: string | null = null

  async function resultsOn(side: Side, isNeeded: boolean): Promise<Results> {
    const run = await runSide(side, false)
    const isOldTests = side === 'oldTests' || !hasCodeChange
    const isAbsent = subject.isNew && side !== 'oldCode' && hasTestChange && !run.counted && run.exitCode !== 0
    if (isAbsent && run.ending !== 'refused') return nothing(run)
    // Old tests that never end on the new code do not pass on it.
    if (isOldTests && run.ending === 'timeout') return resultsOf(check.command, { ...run, tail: run.cause ?? '' })
    const isBlind = subject.run.counted && !run.counted && run.exitCode === 0 && side === 'oldCode'
    if (run.ending === 'finished' && !isBlind) return resultsOf(check.command, run)
    const cause = run.ending === 'refused' ? `${run.cause}` : `${WHERE[side]}: ${run.cause ?? 'No test was counted.'}`
    if (isNeeded || run.ending === 'refused') throw new Refusal(cause)
    gap ??= cause
    return nothing(run)
  }

  // If the old code never ends, the old tests on the new code still show what was weakened.
  const old = hasCodeChange || hasTestChange ? await resultsOn('old', !hasCodeChange || !hasTestChange) : now
  const isMixed = hasCodeChange && hasTestChange
  const sides: Sides = {
    check: now,
    old,
    oldTests: isMixed ? await resultsOn('oldTests', true) : hasTestChange ? old : now,
    oldCode: isMixed ? await resultsOn('oldCode', false) : hasCodeChange ? old : now,
  }

  const lacking =
    old !== now && changed.hasDependencies && old.broken.find(({ message }) => LACKS_PACKAGE.test(message))
  if (lacking && hasCodeChange) {
    gap = `The old code needs a package that is no longer installed, so ${lacking.name} does not load.`
    sides.old = sides.oldCode = nothing(old.run)
  }

  const doubted = compare(sides, changed, earlier, idle).flatMap(({ restsOn = [] }) => restsOn)
  for (const first of new Set(doubted.map((side) => sides[side]).filter(({ run }) => run.ending === 'finished'))) {
    const names = (['check', 'old', 'oldCode', 'oldTests'] as const).filter((side) => sides[side] === first)
    const both = resultsOf(check.command, first.run, await runSide(names[0] ?? 'check', true))
    for (const side of names) sides[side] = both
  }
  const found = compare(sides, changed, earlier, idle)
  const dependsOnView = ({ group }: Observation): boolean =>
    group === 'failWithoutChange' || (group === 'weakened' && sides.oldTests !== sides.check)
  if (!found.some(dependsOnView)) return { sides, observations: found, gap }

  const unsteady = await failingInView(subject, sides, runSide)
  const stands = (each: Observation): boolean =>
    !unsteady.has(each.key) ||
    !dependsOnView(each) ||
    (each.group === 'weakened' && changed.holding(each.test).length > 0)
  const flaky = [...unsteady].map(([key, test]): Observation => ({ key, test, group: 'flaky' }))
  return { sides, observations: [...found.filter(stands), ...flaky], gap }
}
