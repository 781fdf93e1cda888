import { type ReceiptCheck, type TestCounts, TestStatus } from '../../../shared/evidence.ts'
import { counted, formatCount } from '../../ui/numbers.ts'

export function outcomeOf({ state, exitCode, current }: ReceiptCheck): string {
  if (state === 'waiting' || state === 'running') return state
  if (state === 'unfinished') return 'did not finish'
  const outcome = state === 'failed' && exitCode ? `failed with exit ${exitCode}` : state
  return current ? outcome : `${outcome} before the last edit`
}

export function countsOf(tests: TestCounts): string {
  if (tests.failed + tests.skipped === 0) return counted(tests.passed, 'test')
  return TestStatus.options
    .filter((status) => tests[status] > 0)
    .map((status) => `${formatCount(tests[status])} ${status}`)
    .join(', ')
}
