import type { ThreadId } from '../../../shared/ids.ts'
import { withEarlierItems } from '../../../shared/reducers.ts'
import { call } from '../../connection/engine.ts'
import { threadState, updateThread } from '../../state/threadState.ts'

const LARGEST_PAGE = 2000
/** What led up to an item is loaded with it. */
const LEAD_IN = 20

export async function loadEarlier(threadId: ThreadId, count?: number): Promise<void> {
  const before = threadState(threadId).items[0]?.position
  if (before === undefined) return
  const page = await call('thread/items', { threadId, before, count })
  // After a new snapshot the page may no longer join on.
  updateThread(threadId, (state) =>
    (state.items[0]?.position ?? Infinity) <= before ? withEarlierItems(state, page) : state,
  )
}

export async function loadBackTo(threadId: ThreadId, position: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const {
      items: [first],
      hasEarlier,
    } = threadState(threadId)
    if (!hasEarlier || !first || first.position <= position) return
    await loadEarlier(threadId, Math.min(LARGEST_PAGE, first.position - position + LEAD_IN))
  }
}
