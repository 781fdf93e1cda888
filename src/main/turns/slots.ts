import type { LimitFunction } from 'p-limit'
import { untilAborted } from '../system/waiting.ts'

/** One turn's place among those that may run at once. */
export function slotAmong(queue: LimitFunction, signal: AbortSignal, showWaiting: (waiting: boolean) => void) {
  let leave = (): void => {}
  let away = 0

  /** Waits for it, first come first served. Throws when the turn is stopped meanwhile. */
  async function take(): Promise<void> {
    signal.throwIfAborted()
    const [turn, left] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()]
    const waits = queue.activeCount + queue.pendingCount >= queue.concurrency
    leave = left.resolve
    void queue(() => (turn.resolve(), left.promise))
    if (waits) showWaiting(true)
    await untilAborted(Promise.race([turn.promise, left.promise]), signal).finally(() => waits && showWaiting(false))
    signal.throwIfAborted()
  }

  /** Gives it up during work that other turns do, or parents that wait for their children could hold every slot. */
  async function during<Result>(work: () => Promise<Result>): Promise<Result> {
    if (away++ === 0) leave()
    try {
      return await work()
    } finally {
      // What the work achieved is reported even if the turn is stopped while it waits here.
      if (--away === 0) await take().catch(() => {})
    }
  }

  return { take, during, leave: () => leave() }
}

export type Slot = ReturnType<typeof slotAmong>
