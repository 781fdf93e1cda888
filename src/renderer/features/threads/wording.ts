import type { Thread } from '../../../shared/threads.ts'
import type { LandMethod } from '../../../shared/worktrees.ts'
import { verdicts } from '../receipts/index.ts'

const endings: Partial<Record<Thread['state'], string>> = {
  paused: 'Paused, until you let it go on',
  failed: 'The turn failed',
  interrupted: 'Interrupted',
  stopped: 'Stopped',
}

export function endingOf({ state, receipt }: Thread): string {
  const ending = endings[state] ?? 'Finished'
  const silent = !receipt || (state !== 'completed' && receipt.verdict === 'unchanged')
  return silent ? ending : `${ending} · ${verdicts[receipt.verdict].title}`
}

export const landedWording: Record<LandMethod, string> = { merge: 'merged', squash: 'merged', apply: 'applied' }
