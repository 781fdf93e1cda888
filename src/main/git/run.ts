// Every git that Warrant runs for itself starts here.
import { Refusal } from '../../shared/errors.ts'
import type { Environment } from '../system/environment.ts'
import { platform } from '../system/platform/current.ts'
import { program, systemEnvironment } from '../system/programs.ts'
import { runSubprocess } from '../system/subprocess/run.ts'
import { spawnSubprocess } from '../system/subprocess/spawned.ts'
import type { Report, Subprocess } from '../system/subprocess/subprocess.ts'

export interface GitOptions {
  input?: Buffer | string | undefined
  env?: Environment
  /** Exit code 1 is an answer: nothing matched. */
  mayFindNothing?: boolean
}

/** Git, bound to one repository. */
export type Git = (args: string[], options?: GitOptions) => Promise<Buffer>

export interface GitCall extends GitOptions, Partial<Pick<Subprocess, 'seconds' | 'mostOutput' | 'signal'>> {
  cwd: string
  /** The whole environment. It decides which settings git reads. */
  env: Environment
  /** The user's programs may run, such as hooks. They get longer, and none of Warrant's descriptors. */
  hooks?: boolean
  /** Runs it in a sandbox, where `env` comes on top of a command's. */
  confined?: (subprocess: Subprocess) => Promise<Report>
}

const SECONDS = { usual: 60, long: 600 }
const MOST_OUTPUT = 256 * 1024 * 1024
const QUOTED_CHARS = 2000

const FAILURES = [
  // Git gives no cause when it cannot check a file out.
  ['disk-full', /No space left on device|quota exceeded|Out of diskspace|unable to write file/],
  ['no-repository', /not a git repository/],
  ['missing-object', /unable to read|invalid object/],
] as const

type Failure = (typeof FAILURES)[number][0]

/** Git tells its failures apart only in words. */
export const failureIn = (stderr: string): Failure | undefined => FAILURES.find(([, words]) => words.test(stderr))?.[0]

const verbOf = (args: string[]): string | undefined =>
  args.find((arg, at) => !arg.startsWith('-') && args[at - 1] !== '-c')

class GitError extends Refusal {
  readonly failure: Failure | undefined

  constructor(args: string[], { code, stderr }: Report) {
    super(`git ${verbOf(args)} failed: ${stderr.trim().slice(-QUOTED_CHARS) || `exit code ${code}`}`)
    this.failure = failureIn(stderr)
  }
}

export const failureOf = (error: unknown): Failure | undefined =>
  error instanceof GitError ? error.failure : undefined

/** Reports how git ended, even if it had to be stopped. */
export async function startGit(args: string[], { hooks, confined, ...call }: GitCall): Promise<Report> {
  const argv = [program('git'), '--no-pager', ...args]
  const subprocess = { mostOutput: MOST_OUTPUT, seconds: hooks ? SECONDS.long : SECONDS.usual, ...call, argv }
  call.signal?.throwIfAborted()
  if (confined) return confined(subprocess)
  return hooks ? spawnSubprocess({ ...subprocess, argv: platform.userProgram(argv) }) : runSubprocess(subprocess)
}

/** For a command whose exit code is its answer. */
export async function tryGit(args: string[], call: GitCall): Promise<Report> {
  const report = await startGit(args, call)
  if (!report.stopped) return report
  throw new Refusal(`git ${verbOf(args)} ${report.stopped}, and was stopped.\n${report.stderr}`.trim())
}

/** A failure is a Refusal with git's own output. */
export async function runGit(args: string[], call: GitCall): Promise<Buffer> {
  const report = await tryGit(args, call)
  if (report.code === 0 || (report.code === 1 && call.mayFindNothing)) return report.stdout
  throw new GitError(args, report)
}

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

/** Git without the user's settings, and without the hooks folder or the file monitor that a repository names. */
export function isolatedGit(cwd: string, env: Environment = {}): Git {
  return (args, options) =>
    runGit(['-c', 'core.fsmonitor=', '-c', 'core.hooksPath=/dev/null', ...args], {
      ...options,
      cwd,
      env: { ...ISOLATED, ...env, ...options?.env },
      // Large folders take long, but git would wait for ever on a FIFO that is named like an ignore file.
      seconds: SECONDS.long,
      mostOutput: Infinity,
    })
}
