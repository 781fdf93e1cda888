import { Refusal } from '../../shared/errors.ts'
import type { Thread } from '../../shared/threads.ts'
import { withClient, type Client } from './client.ts'
import { receiptOf } from './json-output.ts'
import { layersOf } from './settings-flags.ts'
import { quitSignal } from './signals.ts'
import { printable, printedReceipt } from './text-output.ts'
import { followTurn, openThread, type ThreadOptions } from './thread.ts'

export interface CheckOptions extends Pick<
  ThreadOptions,
  'cd' | 'addDir' | 'sandbox' | 'config' | 'profile' | 'check'
> {
  base?: string
  json?: boolean
}

async function judge(client: Client, thread: Thread, options: CheckOptions, quit: Promise<void>): Promise<number> {
  const { ended } = await followTurn(client, thread)
  await client.call('headless/check', { threadId: thread.id, base: options.base, anyway: options.check !== undefined })
  const { sandbox } = await client.call('headless/setup', {})
  if (sandbox.state === 'off') console.error(`warning: ${sandbox.cause} ${sandbox.fix}`)
  const turn = await Promise.race([ended, quit])
  if (!turn) return 130
  if (turn.error) throw new Refusal(turn.error)
  const full = await client.call('headless/receipt', { turnId: turn.id })
  if (!full?.judged) throw new Refusal('The results could not be stored.')

  const { receipt, groups, judged } = full
  if (options.json) console.log(JSON.stringify(receiptOf({ ...receipt, changed: judged.paths }, groups)))
  else console.log(printable(printedReceipt(full)))
  if (receipt.verdict === 'unverified') return judged.isMereChangeOfBehaviour ? 0 : 1
  return receipt.verdict === 'verified' || receipt.verdict === 'unchanged' ? 0 : 1
}

/** Gives the receipt for a change that anyone made. */
export function check(options: CheckOptions): Promise<number> {
  return withClient({ layers: layersOf(options) }, async (client) => {
    const quit = quitSignal()
    // The checks need a thread to run in, which lasts only as long as they do.
    const { thread } = await openThread(client, undefined, options)
    try {
      return await judge(client, thread, options, quit)
    } finally {
      await client.call('thread/delete', { threadId: thread.id })
    }
  })
}
