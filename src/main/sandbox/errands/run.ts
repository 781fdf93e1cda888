import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { Errand, Report } from './errand.ts'
import { orderFor, Runner } from './runner.ts'
import { spawnErrand } from './spawned.ts'

const IDLE_MS = 2000

/** Each with the timer that dismisses it, the last to have worked at the end. */
const waiting = new Map<Runner, NodeJS.Timeout>()

/** Starting a process holds up the event loop, so many threads start one a turn. */
const starts = pLimit(1)
const turnToStart = (): Promise<void> => starts(() => nextTurn())

function takeWaiting(): Runner | undefined {
  const runner = [...waiting.keys()].at(-1)
  if (!runner) return undefined
  clearTimeout(waiting.get(runner))
  waiting.delete(runner)
  return runner.alive ? runner : takeWaiting()
}

function putBack(runner: Runner): void {
  const dismiss = (): void => {
    waiting.delete(runner)
    runner.dismiss()
  }
  waiting.set(runner, setTimeout(dismiss, IDLE_MS).unref())
}

/**
 * On Linux, Node starts a program by forking itself, which stops the engine for several times as long as git takes
 * for a snapshot's step. So errands go to small shells, which stay for a moment after their last.
 */
export async function runErrand(errand: Errand): Promise<Report> {
  const order = process.platform === 'linux' ? orderFor(errand) : null
  if (!order) return turnToStart().then(() => spawnErrand(errand))
  const runner = takeWaiting() ?? (await turnToStart().then<Runner>(() => takeWaiting() ?? new Runner()))
  const report = await runner.run(errand, order)
  putBack(runner)
  return report
}
