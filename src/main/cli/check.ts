import { Refusal } from '../../shared/errors.ts'
import type { Engine } from '../api/engine.ts'
import { mergeBaseWith } from '../changes/diffs/repository.ts'
import { CheckRecords } from '../evidence/records.ts'
import { isMereChangeOfBehaviour, withMarks } from '../evidence/verdict.ts'
import { checksJob } from '../threads/receipt-actions.ts'
import { receiptOf, wholeTests } from './exec-events.ts'
import { inert, printedReceipt } from './exec-progress.ts'
import { threadFor, type ThreadOptions } from './exec-thread.ts'
import { UsageError, withEngine } from './headless.ts'
import { quitSignal } from './signals.ts'

export interface CheckOptions extends Pick<ThreadOptions, 'cd' | 'addDir' | 'sandbox' | 'check'> {
  base?: string
  json?: boolean
}

async function judge(engine: Engine, options: CheckOptions): Promise<number> {
  const { store, threads, archive, sandbox, home } = engine
  const quit = quitSignal().then(() => true)
  // The checks need a thread to run in, which lasts only as long as they do.
  const thread = await threadFor(engine, undefined, options)
  try {
    const root = store.threads.rootOf(thread)
    const base =
      options.base === undefined
        ? undefined
        : await mergeBaseWith(root, options.base, sandbox.environment).catch(asUsage)
    const status = await sandbox.status()
    if (status.state === 'off') console.error(`warning: ${status.cause} ${status.fix}`)
    const { ended } = await threads.start(
      thread.id,
      checksJob(engine, thread.id, 'uncommitted', { base, anyway: options.check !== undefined }),
    )
    if (await Promise.race([ended.then(() => false), quit])) return 130
    const { receipt, error } = await ended
    const findings = receipt?.proof && (await new CheckRecords(home, thread.id).findings(receipt.proof.id))
    if (error || !receipt || !findings) throw new Refusal(error ?? 'The results could not be stored.')
    const changed = findings.edits?.map(({ path }) => path) ?? []
    const tests = await wholeTests(engine, thread.id, receipt)
    console.log(
      options.json ? JSON.stringify(receiptOf({ ...receipt, changed }, tests)) : inert(printedReceipt(receipt)),
    )
    const isBehaviour = receipt.verdict === 'unverified' && isMereChangeOfBehaviour(withMarks(findings, store, thread))
    return receipt.verdict === 'verified' || receipt.verdict === 'unchanged' || isBehaviour ? 0 : 1
  } finally {
    await archive.delete(thread.id)
  }
}

function asUsage(error: unknown): never {
  throw error instanceof Refusal ? new UsageError(error.message) : error
}

/** Gives the receipt for a change that anyone made. */
export const check = (options: CheckOptions): Promise<number> =>
  withEngine(false, {}, (engine) => judge(engine, options))
