import { setTimeout as sleep } from 'node:timers/promises'
import { listProcesses, membersOf } from './process-table.ts'

/** Long enough for git to drop its lock files, short enough for Stop to feel immediate. */
const GRACE_MS = 80
const ROUNDS = 20

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name)
  } catch {
    // It has ended, or it is root's by way of sudo.
  }
}

/** Ends a session leader and all that it started: politely, then by force. */
export async function killTree(leader: number, tag: string): Promise<void> {
  const members = async (): Promise<number[]> => membersOf(await listProcesses(), leader, tag)
  let left = await members()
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
