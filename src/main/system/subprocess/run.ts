import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { orderFor, SubprocessShell } from './shell.ts'
import { spawnSubprocess } from './spawned.ts'
import type { Subprocess, Report } from './subprocess.ts'

const IDLE_MS = 2000

/** Each with the timer that dismisses it, the last to have worked at the end. */
const waiting = new Map<SubprocessShell, NodeJS.Timeout>()

/** Starting a process holds up the event loop, so many threads start one a turn. */
const starts = pLimit(1)
const turnToStart = (): Promise<void> => starts(() => nextTurn())

function takeWaiting(): SubprocessShell | undefined {
  const shell = [...waiting.keys()].at(-1)
  if (!shell) return undefined
  clearTimeout(waiting.get(shell))
  waiting.delete(shell)
  return shell.alive ? shell : takeWaiting()
}

function putBack(shell: SubprocessShell): void {
  const dismiss = (): void => {
    waiting.delete(shell)
    shell.dismiss()
  }
  waiting.set(shell, setTimeout(dismiss, IDLE_MS).unref())
}

/**
 * On Linux, Node starts a program by forking itself, which stops the engine for several times as long as git takes
 * for a snapshot's step. So subprocesses go to small shells, which stay for a moment after their last.
 */
export async function runSubprocess(subprocess: Subprocess): Promise<Report> {
  const order = process.platform === 'linux' ? orderFor(subprocess) : null
  if (!order) return turnToStart().then(() => spawnSubprocess(subprocess))
  const shell =
    takeWaiting() ?? (await turnToStart().then<SubprocessShell>(() => takeWaiting() ?? new SubprocessShell()))
  const report = await shell.run(subprocess, order)
  putBack(shell)
  return report
}
