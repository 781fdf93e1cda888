import pLimit from 'p-limit'
import { limits } from '../../shared/limits.ts'

/** One turn's place among those that may run at once. */
export interface Slot {
  /** Waits for it, first come first served. Throws when the turn is stopped meanwhile. */
  take(): Promise<void>
  leave(): void
  /** Gives it up during work that other turns do, or parents that wait for their children could hold every slot. */
  during<Result>(work: () => Promise<Result>): Promise<Result>
}

export class Slots {
  readonly #queue = pLimit(limits.runningTurns)

  slotFor(signal: AbortSignal, showWaiting: (waiting: boolean) => void): Slot {
    const queue = this.#queue
    let leave = (): void => {}
    let away = 0

    async function take(): Promise<void> {
      signal.throwIfAborted()
      const [turn, left] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()]
      const waits = queue.activeCount + queue.pendingCount >= queue.concurrency
      const wake = (): void => turn.resolve()
      leave = left.resolve
      void queue(() => (wake(), left.promise))
      if (waits) showWaiting(true)
      signal.addEventListener('abort', wake)
      await Promise.race([turn.promise, left.promise])
      signal.removeEventListener('abort', wake)
      if (waits) showWaiting(false)
      signal.throwIfAborted()
    }

    return {
      take,
      leave: () => leave(),
      async during(work) {
        if (away++ === 0) leave()
        try {
          return await work()
        } finally {
          // What the work achieved is reported even if the turn is stopped while it waits here.
          if (--away === 0) await take().catch(() => {})
        }
      },
    }
  }
}
