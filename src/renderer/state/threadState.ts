import { useEffect } from 'react'
import { create } from 'zustand'
import { ThreadEvent, type ThreadState } from '../../shared/events.ts'
import type { ItemId, ThreadId } from '../../shared/ids.ts'
import type { Item } from '../../shared/items.ts'
import { reduceThread, withDelta } from '../../shared/reducers.ts'
import { subscriptions } from '../connection/engine.ts'
import { showProblem } from '../connection/problems.ts'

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

export function updateThread(threadId: ThreadId, update: (state: ThreadState) => ThreadState): void {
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
