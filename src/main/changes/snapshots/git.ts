import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../system/environment.ts'
import { program, systemEnvironment } from '../../system/programs.ts'
import { runSubprocess } from '../../system/subprocess/run.ts'

/** Git waits for ever on a FIFO that is named like an ignore file. */
const PATIENCE_SECONDS = 600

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

export interface GitOptions {
  cwd: string
  env: Environment
  input?: Buffer | string | undefined
  /** Exit code 1 is an answer: nothing matched. */
  mayFindNothing?: boolean
}

/** Runs git without the user's settings, and without anything that a repository names. */
export async function isolatedGit(args: string[], { cwd, env, input, mayFindNothing }: GitOptions): Promise<Buffer> {
  const { code, stdout, stderr } = await runSubprocess({
    argv: [program('git'), '-c', 'core.fsmonitor=', '-c', 'core.hooksPath=/dev/null', ...args],
    cwd,
    env: { ...ISOLATED, ...env },
    input,
    seconds: PATIENCE_SECONDS,
  })
  if (code === 0 || (code === 1 && mayFindNothing)) return stdout
  throw new Refusal(`git failed: ${stderr.trim().slice(-1000) || 'it was stopped'}`)
}
