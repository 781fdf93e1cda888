import { useEffect } from 'react'
import { create } from 'zustand'
import { ThreadEvent, type ThreadState } from '../../shared/events.ts'
import type { ItemId, ThreadId } from '../../shared/ids.ts'
import type { Item } from '../../shared/items.ts'
import { reduceThread, withDelta, withEarlierItems } from '../../shared/reducers.ts'
import { call, showProblem } from '../connection/calls.ts'
import { subscriptions } from '../connection/engine.ts'

const EMPTY: ThreadState = {
  items: [],
  turns: [],
  hasEarlier: false,
  terminals: [],
  queue: [],
  checking: null,
  notes: [],
  changesVersion: 0,
  steps: 0,
}

/** Only threads on screen have an entry. */
const useStore = create<Partial<Record<ThreadId, ThreadState>>>(() => ({}))

/** Items with the text that has streamed into them. Kept apart, so that a delta redraws one row and copies no list. */
const useStreamed = create(() => ({ grown: new WeakMap<Item, Item>() }))

export const threadState = (threadId: ThreadId) => useStore.getState()[threadId] ?? EMPTY
export const useThreadLoaded = (threadId: ThreadId) => useThread(threadId, (state) => state !== EMPTY)

/** An item of a thread's state, with the deltas that have come since. */
export const useLiveItem = (item: Item) => useStreamed(({ grown }) => grown.get(item) ?? item)

export function useThread<Selected>(threadId: ThreadId, select: (state: ThreadState) => Selected): Selected {
  return useStore((states) => select(states[threadId] ?? EMPTY))
}

function updateThread(threadId: ThreadId, update: (state: ThreadState) => ThreadState): void {
  const state = useStore.getState()[threadId]
  if (state) useStore.setState({ [threadId]: update(state) })
}

function stream(threadId: ThreadId, itemId: ItemId, text: string): void {
  const item = threadState(threadId).items.findLast(({ id }) => id === itemId)
  if (!item) return
  useStreamed.setState(({ grown }) => ({
    grown: grown.set(item, { ...item, body: withDelta((grown.get(item) ?? item).body, text) }),
  }))
}

export function useFollowThread(threadId: ThreadId): void {
  useEffect(() => {
    useStore.setState({ [threadId]: EMPTY })
    const stop = subscriptions.follow({ kind: 'thread', threadId }, ThreadEvent, {
      onEvent(event) {
        if (event.type === 'item/delta') stream(threadId, event.itemId, event.text)
        else updateThread(threadId, (state) => reduceThread(state, event))
      },
      onRefusal: showProblem,
    })
    return () => {
      stop()
      useStore.setState(({ [threadId]: _left, ...others }) => others, true)
    }
  }, [threadId])
}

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
    const { items, hasEarlier } = threadState(threadId)
    const first = items[0]
    if (!hasEarlier || !first || first.position <= position) return
    await loadEarlier(threadId, Math.min(LARGEST_PAGE, first.position - position + LEAD_IN))
  }
}
