import type { Proof, ReceiptCheck, Side } from '../../shared/evidence.ts'
import { newId, RunId } from '../../shared/ids.ts'
import { digestOf } from '../system/digest.ts'
import type { ChangedTests } from './changed-tests.ts'
import type { Inspection } from './checks/scripts.ts'
import type { Observation } from './observation.ts'
import { commandLineOf, type Check } from './plan.ts'
import type { CheckFindings, Finding, Findings, Run } from './records.ts'
import { countsOf, foundNoTest, ranIn } from './results.ts'

const short = (...parts: unknown[]): string => digestOf(...parts).slice(0, 24)

export const UNCAPTURED = 'The files could not be captured, so no check can be tied to them.'

export function noFindings(subject: Proof['subject']): Findings {
  return { id: newId(RunId), subject, tree: null, checks: [], problems: [], unsteady: null, notes: [], edits: null }
}

export function pending(
  check: Check,
  state: ReceiptCheck['state'] = 'waiting',
  runId: RunId | null = null,
): CheckFindings {
  const { command, folder, required, kind } = check
  const nothing = { exitCode: null, cause: null, tests: null, runId, itemId: null }
  return {
    check: { command, folder, required, state, current: true, ...nothing },
    ...{ kind, refused: false, stopsEarly: false, tested: false, runs: {}, tests: [], notCompared: null },
  }
}

/** A check's line for its run. */
export function finished(check: Check, run: Run, { idle, stopsEarly }: Inspection): CheckFindings {
  const tests = run.counted ? countsOf(run) : null
  const isEmpty = run.ending === 'finished' && run.exitCode !== 0 && foundNoTest(run)
  const passed = run.exitCode === 0 && !tests?.failed
  const base = pending(check, run.ending !== 'finished' || isEmpty ? 'unfinished' : passed ? 'passed' : 'failed')
  const runId = run.ending === 'refused' ? null : run.id
  const cause = isEmpty ? 'It found no test.' : idle && passed ? 'Its script runs nothing.' : run.cause
  return {
    ...base,
    check: { ...base.check, exitCode: run.exitCode, cause, tests, runId, itemId: run.itemId },
    refused: run.ending === 'refused',
    stopsEarly,
    // A check that the change brought along is not taken at its word.
    tested: check.kind === 'test' && (tests ? ranIn(tests) > 0 : passed && !idle && check.origin !== 'added'),
    runs: runId ? { check: runId } : {},
  }
}

/** The same failure of a whole check prints the same lines, apart from their order, times and line numbers. */
const shapeOf = (output: string): string[] => output.replaceAll(/\d+/g, '').split('\n').sort()

/** An acceptance holds for the files as the user saw them. */
const versionOf = (paths: string[], changed: ChangedTests) => paths.map((path) => [path, changed.stateOf(path)])

export function uncomparedFiles(paths: string[], changed: ChangedTests): Finding[] {
  return [...new Set(paths)].map((path) => ({
    ...{ id: short(path), name: path, file: path, of: 'file', message: '', group: 'uncompared' },
    weakening: changed.stateOf(path) === 'absent' ? 'removed' : null,
    paths: [path],
    mark: short(versionOf([path], changed)),
  }))
}

export interface Comparison {
  observations: Observation[]
  runs: Partial<Record<Side, RunId>>
  notCompared: Proof['notCompared']
  /** The files of tests that may have been weakened unseen. */
  uncompared: string[]
}

/** Adds what is known of a check's tests to its line. */
export function withTests(
  found: CheckFindings,
  { observations, runs, notCompared, uncompared }: Comparison,
  changed: ChangedTests,
): CheckFindings {
  const { folder } = found.check
  const line = commandLineOf(found.check)
  const tests = observations.map(({ key, test, group, weakening = null }): Finding => {
    const { name, file, of, message } = test
    const paths = group === 'weakened' || group === 'retired' ? changed.bearingOn(test) : []
    const mark =
      group === 'weakened'
        ? short(line, key, versionOf(paths, changed))
        : of === 'check'
          ? short(line, shapeOf(message))
          : short(file ?? folder, name)
    return { id: short(line, key, group), name, file, of, message, group, weakening, paths, mark }
  })
  return {
    ...found,
    runs: { ...found.runs, ...runs },
    tests: [...tests, ...uncomparedFiles(uncompared, changed)],
    notCompared,
  }
}
