import type { FailedEarlier } from './compare.ts'
import type { CheckContext } from './context.ts'
import { commandLineOf, type Check } from './plan.ts'
import type { Run } from './records.ts'
import { keyOf, type Results } from './results.ts'

type Context = Pick<CheckContext, 'store' | 'threadId' | 'turnId'>

const MOST_REMEMBERED = 1000

/** Those that the user took back with their turn are not missed. */
export function failedEarlier({ store, threadId }: Context, check: Check): FailedEarlier[] {
  const own = store.checkMemory.of(threadId).failed.filter((test) => test.check === commandLineOf(check))
  const turns = [...new Set(own.map(({ turnId }) => turnId))]
  const undone = turns.filter((id) => store.turns.find(id)?.undo === 'undone')
  return own.filter(({ turnId }) => !undone.includes(turnId))
}

/** Notes the new tests that fail. Without the `old` results, the run is one that the model made in passing. */
export function rememberFailures({ store, threadId, turnId }: Context, check: Check, run: Run, old?: Results): void {
  const line = commandLineOf(check)
  const { failed } = store.checkMemory.of(threadId)
  const passing = new Set(run.tests.filter(({ status }) => status === 'passed').map(({ name }) => name))
  const fresh = run.tests
    .filter((test) => test.status === 'failed' && !test.suite && !old?.tests.has(keyOf(test)))
    .map(({ name, file }) => ({ check: line, name, file, turnId, inPassing: !old }))
  const staying = failed.filter((test) => test.check !== line || !test.inPassing || !passing.has(test.name))
  const all = [...staying, ...fresh].toSorted((a, b) => Number(b.inPassing) - Number(a.inPassing))
  const distinct = new Map(all.map((test) => [`${test.check}\0${keyOf(test)}`, test]))
  if (failed.length + fresh.length > 0)
    store.checkMemory.update(threadId, { failed: [...distinct.values()].slice(-MOST_REMEMBERED) })
}
