import { spawn } from 'node:child_process'
import { buffer, text } from 'node:stream/consumers'
import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../config/home.ts'
import { program, systemEnvironment } from '../../sandbox/programs.ts'

/** Git waits for ever on a FIFO that is named like an ignore file. */
const PATIENCE_MS = 600_000

const ISOLATED = {
  ...systemEnvironment,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_OPTIONAL_LOCKS: '0',
  // A partial clone would otherwise fetch what it lacks, with a command of its own choosing.
  GIT_ALLOW_PROTOCOL: '',
  GIT_FLUSH: '0',
}

/** Starting a process holds up the event loop for milliseconds, so many threads' scans start one a turn. */
const starts = pLimit(1)

export interface GitOptions {
  cwd: string
  env: Environment
  input?: Buffer | string | undefined
  /** Exit code 1 is an answer: nothing matched. */
  mayFindNothing?: boolean
}

/** Runs git without the user's settings, and without anything that a repository names. */
export async function isolatedGit(args: string[], { cwd, env, input, mayFindNothing }: GitOptions): Promise<Buffer> {
  await starts(() => nextTurn())
  const child = spawn(program('git'), ['-c', 'core.fsmonitor=', '-c', 'core.hooksPath=/dev/null', ...args], {
    cwd,
    env: { ...ISOLATED, ...env },
    windowsHide: true,
  })
  const timer = setTimeout(() => child.kill(), PATIENCE_MS)
  const exited = new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject))
  // The exit code tells why git stopped reading.
  child.stdin.on('error', () => {}).end(input)
  const [code, output, complaint] = await Promise.all([exited, buffer(child.stdout), text(child.stderr)]).finally(() =>
    clearTimeout(timer),
  )
  if (code === 0 || (code === 1 && mayFindNothing)) return output
  throw new Refusal(`git failed: ${complaint.trim().slice(-1000) || 'it was stopped'}`)
}
