import type { Item } from '../../shared/items.ts'
import type { Turn } from '../../shared/threads.ts'

/** What going on after the latest turn means. `either`: a compaction failed, and there is unfinished work before it. */
export type Resumption = 'continue' | 'compact' | 'either'

const isWork = ({ body: { type }, status }: Item) =>
  type === 'compaction' ? status === 'completed' : type !== 'retry' && type !== 'notice'

/** Only a compaction can follow a completed turn without a message. `turns` is oldest first. */
export function resumptionOf(items: Item[], turns: Turn[]): Resumption {
  const worked = new Set(items.filter(isWork).map(({ turnId }) => turnId))
  if (turns.findLast(({ id, status }) => worked.has(id) || status === 'completed')?.status === 'completed')
    return 'compact'
  const latest = items.filter(({ turnId }) => turnId === turns.at(-1)?.id)
  return !latest.some(isWork) && latest.some(({ body }) => body.type === 'compaction') ? 'either' : 'continue'
}
