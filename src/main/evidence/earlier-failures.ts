import type { CheckMemory } from '../store/evidence.ts'
import type { CheckContext } from './context.ts'
import { commandLineOf, type Check } from './plan.ts'
import type { Run } from './records.ts'
import { keyOf, resultsOf, type Tally } from './results.ts'

type Context = Pick<CheckContext, 'store' | 'threadId' | 'turnId'>
export type FailedEarlier = CheckMemory['failed'][number]

const MOST_REMEMBERED = 1000

/** Those that the user took back are not missed: with their turn, or by writing one of the `usersFiles`. */
export function failedEarlier({ store, threadId }: Context, check: Check, usersFiles: ReadonlySet<string>) {
  const own = store.checkMemory.of(threadId).failed.filter((test) => test.check === commandLineOf(check))
  const turns = [...new Set(own.map(({ turnId }) => turnId))]
  const undone = turns.filter((id) => store.turns.find(id)?.undo === 'undone')
  return own.filter(({ turnId, file }) => !undone.includes(turnId) && !usersFiles.has(file ?? ''))
}

/** Records the failing tests that are the thread's own. Without `isOwn`, the run is one that the model made while it worked. */
export function rememberFailures(context: Context, check: Check, run: Run, isOwn?: (test: Tally) => boolean): void {
  const { store, threadId, turnId } = context
  const line = commandLineOf(check)
  const { failed } = store.checkMemory.of(threadId)
  const { tests } = resultsOf(check.command, run)
  const draftAmong = isOwn ? null : run.tests.length
  const fresh = [...tests.values()]
    .filter((test) => test.failed > 0 && (test.of === 'test' || test.file !== null) && (isOwn?.(test) ?? true))
    .map(({ name, file, of }): FailedEarlier => ({ check: line, name, file, of, turnId, draftAmong }))
  const staying = failed.filter(
    (test) => test.check !== line || test.draftAmong === null || !tests.get(keyOf(test))?.passed,
  )
  // Of two entries for one test, that of a check of Warrant's wins.
  const all = [...staying, ...fresh].toSorted((a, b) => Number(a.draftAmong === null) - Number(b.draftAmong === null))
  const distinct = new Map(all.map((test) => [`${test.check}\0${keyOf(test)}`, test]))
  if (failed.length + fresh.length > 0)
    store.checkMemory.update(threadId, { failed: [...distinct.values()].slice(-MOST_REMEMBERED) })
}
