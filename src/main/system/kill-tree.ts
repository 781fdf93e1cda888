import { setTimeout as sleep } from 'node:timers/promises'
import { attempt } from './attempt.ts'
import { familyOf, type ProcessEntry, type ProcessTable } from './platform/table.ts'

/** Long enough for git to drop its lock files, short enough for Stop to feel immediate. */
const GRACE_MS = 80
const ROUNDS = 20

/** Returns whether it was sent: the process may have ended, or be root's by way of sudo. 0 only asks that. */
export const signal = (pid: number, name: NodeJS.Signals | 0): boolean =>
  attempt(() => process.kill(pid, name)) ?? false

/** Ends some processes and all that they started: politely, then by force. */
export async function killTree(
  { listProcesses }: ProcessTable,
  isRoot: (entry: ProcessEntry) => boolean,
): Promise<void> {
  let left: number[] = []
  // Once found, a process stays a member: its parent may be the first to go.
  async function members(): Promise<number[]> {
    const known = new Set(left)
    return familyOf(await listProcesses(), (entry) => isRoot(entry) || known.has(entry.pid))
  }
  left = await members()
  for (const pid of left) signal(pid, 'SIGTERM')
  const deadline = performance.now() + GRACE_MS
  while (left.length > 0 && performance.now() < deadline) {
    await sleep(10)
    left = await members()
  }
  // Again and again, since a process can fork between being listed and being killed.
  for (let round = 0; left.length > 0 && round < ROUNDS; round++) {
    for (const pid of left) signal(pid, 'SIGKILL')
    left = await members()
  }
}
