import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { TurnId } from '../../shared/ids.ts'
import type { Store } from '../store/store.ts'
import { checksOf } from '../threads/required-checks.ts'
import type { Job } from '../threads/turn.ts'

/** Runs the required checks, and those of a turn's receipt. */
export function rerunJob(store: Store, turnId: TurnId): Job {
  const { threadId, receipt } = store.turns.get(turnId)
  const thread = store.threads.get(threadId)
  const root = store.threads.rootOf(thread)
  // Only the checks: a command that also edited must not edit again.
  const runs = new Map(store.runs.of(turnId).map((run) => [run.itemId, run]))
  const checks = (receipt?.checks ?? [])
    .filter(({ itemId }) => runs.get(itemId)?.alone)
    .map(({ command, folder }) => ({ command, cwd: path.resolve(root, folder) }))
  if (checks.length + checksOf(store, thread).commands.length === 0)
    throw new Refusal('There is no check to run on its own. Set a required check first.')
  return { kind: 'checks', run: ({ verification }) => verification.rerun(checks) }
}
