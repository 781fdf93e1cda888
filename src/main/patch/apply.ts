import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import { asRefusal } from '../access/real-path.ts'
import { changedSincePlanned, readEntry, sameContent } from './entry.ts'
import type { PatchPlan } from './plan.ts'
import { Transaction } from './transaction.ts'

/** Plans take turns, so that none is checked against files that another has half written. */
const inTurn = pLimit(1)

/** Carries out a plan wholly or not at all. Refuses if a file is no longer as it was when the plan was made. */
export function applyPlan(plan: PatchPlan): Promise<void> {
  return inTurn(() => applyNow(plan))
}

async function applyNow({ steps, found }: PatchPlan): Promise<void> {
  for (const [path, entry] of found) {
    if (!sameContent(entry, await readEntry(path))) throw changedSincePlanned(path)
  }
  const transaction = new Transaction()
  for (const step of steps) {
    try {
      await transaction.run(step)
    } catch (error) {
      const { message } = asRefusal(error, `Cannot ${step.kind === 'folder' ? 'create' : step.kind} ${step.path}`)
      const problems = await transaction.rollBack()
      const outcome = problems.length > 0 ? `Part of the patch remains. ${problems.join(' ')}` : 'Nothing was changed.'
      throw new Refusal(`${message} ${outcome}`, { cause: error })
    }
  }
  await transaction.commit()
}
