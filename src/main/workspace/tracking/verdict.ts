import { isDeepStrictEqual } from 'node:util'
import type { Verdict } from '../../../shared/evidence.ts'
import type { CheckRun } from '../../store/runs.ts'
import type { Trees } from './turn-changes.ts'

export interface Facts {
  /** Oldest first. */
  runs: CheckRun[]
  /** The files at the turn's end. */
  trees: Trees
  changed: boolean
  required: string[]
  /** False when a snapshot failed, so that neither the changes nor what a check ran on are known. */
  captured: boolean
}

export const isCurrent = (run: CheckRun, trees: Trees): boolean => isDeepStrictEqual(run.trees, trees)

const passed = ({ exitCode }: CheckRun): boolean => exitCode === 0
const runs = (run: CheckRun, required: string): boolean => run.checks.some(({ configured }) => configured === required)

/** The runs that are some check's latest, in order. */
export function latestOf(all: CheckRun[]): CheckRun[] {
  const latest = new Set(
    new Map(all.flatMap((run) => run.checks.map(({ key }): [string, CheckRun] => [key, run]))).values(),
  )
  return all.filter((run) => latest.has(run))
}

export function hasPassed(required: string, all: CheckRun[], trees: Trees): boolean {
  const latest = all.findLast((run) => runs(run, required))
  return latest !== undefined && passed(latest) && isCurrent(latest, trees)
}

/** The first row that fits is the verdict. */
export function judge({ runs: all, trees, changed, required, captured }: Facts): { verdict: Verdict; reason: string } {
  const current = all.filter((run) => isCurrent(run, trees))
  const failing = latestOf(current).find((run) => !passed(run))
  if (failing) return { verdict: 'failing', reason: `${failing.command} failed on these files.` }
  if (!captured)
    return { verdict: 'unverified', reason: 'The files could not be captured, so no check can be tied to them.' }
  if (!changed && required.length === 0) return { verdict: 'unchanged', reason: 'The turn changed no file.' }
  if (all.every((run) => !run.trees)) return { verdict: 'unverified', reason: 'No check ran whose exit code counts.' }
  if (current.length === 0) return { verdict: 'stale', reason: 'The files changed after the last check.' }

  const missing = required.find((command) => !hasPassed(command, all, trees))
  if (missing) return { verdict: 'stale', reason: `The required check ${missing} did not run on these files.` }
  const passedSince = (index: number, kind: string): boolean =>
    all.slice(index + 1).some((later) => passed(later) && later.checks.some((check) => check.kind === kind))
  const unanswered = all.find((run, index) => !passed(run) && run.checks.some(({ kind }) => !passedSince(index, kind)))
  if (unanswered)
    return {
      verdict: 'stale',
      reason: `${unanswered.command} failed earlier, and no check of its kind has passed since.`,
    }
  return { verdict: 'verified', reason: 'The checks passed after the last edit.' }
}
