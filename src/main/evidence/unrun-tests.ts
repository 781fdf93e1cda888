import { textOf } from '../system/text.ts'
import type { Run } from './records.ts'
import type { ChangedFile } from './sides.ts'

/** Named as a runner would look for it, unlike a helper or a fixture. */
const RUNNABLE = /\.(test|spec)\.[cm]?[jt]sx?$|(^|\/)test_[^/]+\.py$|_test\.py$/

function losesLines({ old, present }: ChangedFile): boolean {
  const linesOf = (bytes: Buffer | null): string[] =>
    (bytes ? textOf(bytes) : '').split('\n').map((line) => line.trim())
  const kept = new Set(linesOf(present))
  return linesOf(old).some((line) => !kept.has(line))
}

/** The existing files of tests that lost something, and that none of these runs names. Empty unless all name files. */
export function unrunTests(change: ChangedFile[], runs: Run[]): string[] {
  const tests = runs.flatMap((run) => run.tests)
  if (runs.some(({ counted }) => !counted) || tests.some(({ file }) => file === null)) return []
  const seen = new Set(tests.map(({ file }) => file))
  const isMoved = ({ old }: ChangedFile): boolean =>
    change.some(({ before, present }) => before === 'absent' && old && present?.equals(old))
  return change
    .filter(
      (file) => file.old && RUNNABLE.test(file.path) && !seen.has(file.path) && losesLines(file) && !isMoved(file),
    )
    .map(({ path }) => path)
}
