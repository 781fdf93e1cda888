import type { Proof, ReceiptCheck } from '../../shared/evidence.ts'
import { newId, RunId } from '../../shared/ids.ts'
import { digestOf } from '../system/digest.ts'
import type { ChangedTests } from './changed-tests.ts'
import type { Comparison, Subject } from './comparisons.ts'
import { commandLineOf, type Check } from './plan.ts'
import type { CheckFindings, Finding, Findings, Run } from './records.ts'
import { countsOf, foundNoTest, ranIn, type Observation } from './results.ts'

const short = (...parts: unknown[]): string => digestOf(...parts).slice(0, 24)

export function noFindings(subject: Proof['subject']): Findings {
  return { id: newId(RunId), subject, tree: null, checks: [], problems: [], unsteady: null, notes: [], edits: null }
}

export function pending(check: Check, state: ReceiptCheck['state'], runId: RunId | null = null): CheckFindings {
  const { command, folder, required, kind } = check
  const nothing = { exitCode: null, cause: null, tests: null, runId, itemId: null }
  const line = { command, folder, required, state, current: true, ...nothing }
  return { check: line, kind, refused: false, stopsEarly: false, tested: false, runs: {}, tests: [], notCompared: null }
}

function outcomeOf(run: Run, idle: boolean): Pick<ReceiptCheck, 'state' | 'cause'> {
  if (run.ending !== 'finished') return { state: 'unfinished', cause: run.cause }
  if (run.exitCode !== 0 && foundNoTest(run)) return { state: 'unfinished', cause: 'It found no test.' }
  if (run.exitCode !== 0 || countsOf(run).failed > 0) return { state: 'failed', cause: run.cause }
  return { state: 'passed', cause: idle ? 'Its script runs nothing.' : run.cause }
}

/** An acceptance holds for the files as the user saw them. */
const versionOf = (paths: string[], changed: ChangedTests) => paths.map((path) => [path, changed.stateOf(path)])

function findingOf(test: Observation, { check, changed }: Subject): Finding {
  const { key, name, file, of, message, group, weakening = null } = test
  const line = commandLineOf(check)
  const paths = group === 'weakened' || group === 'retired' ? changed.bearingOn(test) : []
  const found = { id: short(line, key, group), name, file, of, message, group, weakening, paths }
  if (group === 'weakened') return { ...found, mark: short(line, key, versionOf(paths, changed)) }
  if (of !== 'check') return { ...found, mark: short(file ?? check.folder, name) }
  // The same failure of a whole check prints the same lines, apart from their order, times and line numbers.
  return { ...found, mark: short(line, message.replaceAll(/\d+/g, '').split('\n').sort()) }
}

export function uncomparedFiles(paths: string[], changed: ChangedTests): Finding[] {
  return [...new Set(paths)].map((path) => ({
    ...{ id: short(path), name: path, file: path, of: 'file', message: '', group: 'uncompared' },
    weakening: changed.stateOf(path) === 'absent' ? 'removed' : null,
    paths: [path],
    mark: short(versionOf([path], changed)),
  }))
}

/** A check's line for its run, with what is known of its tests. */
export function findingsOf(subject: Subject, comparison: Comparison): CheckFindings {
  const { check, inspection, changed } = subject
  const { sides, observations, notCompared, uncompared } = comparison
  const run = sides?.check.run ?? subject.run
  const { exitCode, itemId } = run
  const tests = run.counted ? countsOf(run) : null
  const refused = run.ending === 'refused'
  const runs = Object.entries(sides ?? { check: { run } }).map(([side, results]) => [side, results.run.id])
  const outcome = outcomeOf(run, inspection.idle)
  // A check that the change brought along is not taken at its word.
  const isTrusted = exitCode === 0 && !inspection.idle && check.origin !== 'added'
  return {
    check: { ...pending(check, outcome.state, refused ? null : run.id).check, ...outcome, exitCode, tests, itemId },
    kind: check.kind,
    refused,
    stopsEarly: inspection.stopsEarly,
    tested: check.kind === 'test' && (tests ? ranIn(tests) > 0 : isTrusted),
    runs: refused ? {} : Object.fromEntries(runs),
    tests: [...observations.map((test) => findingOf(test, subject)), ...uncomparedFiles(uncompared, changed)],
    notCompared,
  }
}
