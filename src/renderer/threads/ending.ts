import type { Thread } from '../../shared/threads.ts'
import { verdicts } from '../receipts/verdicts.ts'

export function endingOf({ state, receipt }: Thread): string {
  if (state === 'paused') return 'Paused, until you let it go on'
  if (state === 'failed') return 'The turn failed'
  if (state === 'interrupted') return 'Interrupted'
  if (state === 'stopped') return 'Stopped'
  return receipt ? `Finished · ${verdicts[receipt.verdict].title}` : 'Finished'
}
