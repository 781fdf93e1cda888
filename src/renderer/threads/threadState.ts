import { useEffect } from 'react'
import { create } from 'zustand'
import { ThreadEvent, type ThreadState } from '../../shared/events.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { reduceThread } from '../../shared/reducers.ts'
import { subscriptions } from '../connection/engine.ts'
import { showProblem } from '../ui/problems.ts'

const EMPTY: ThreadState = { items: [], turns: [], hasEarlier: false, terminals: [], queue: [], stirs: 0 }

/** Only threads on screen have an entry. */
const useStore = create<Partial<Record<ThreadId, ThreadState>>>(() => ({}))

export function useThread<Selected>(threadId: ThreadId, select: (state: ThreadState) => Selected): Selected {
  return useStore((states) => select(states[threadId] ?? EMPTY))
}

export function updateThread(threadId: ThreadId, update: (state: ThreadState) => ThreadState): void {
  const state = useStore.getState()[threadId]
  if (state) useStore.setState({ [threadId]: update(state) })
}

export function useFollowThread(threadId: ThreadId): void {
  useEffect(() => {
    useStore.setState({ [threadId]: EMPTY })
    const stop = subscriptions.follow({ kind: 'thread', threadId }, ThreadEvent, {
      onEvent: (event) => updateThread(threadId, (state) => reduceThread(state, event)),
      onRefusal: showProblem,
    })
    return () => {
      stop()
      useStore.setState(({ [threadId]: _left, ...others }) => others, true)
    }
  }, [threadId])
}
