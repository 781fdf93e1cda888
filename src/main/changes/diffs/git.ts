import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../system/environment.ts'
import { platform } from '../../system/platform/current.ts'
import { program } from '../../system/programs.ts'
import { runSubprocess } from '../../system/subprocess/run.ts'
import { spawnSubprocess } from '../../system/subprocess/spawned.ts'
import type { Subprocess, Report } from '../../system/subprocess/subprocess.ts'

export interface GitCall {
  cwd: string
  env: Environment
  input?: string | Buffer
  /** The user's programs may run, such as hooks. They get longer, and none of Warrant's descriptors. */
  hooks?: boolean
  /** Runs it in a sandbox, where `env` comes on top of a command's. */
  confined?: (subprocess: Subprocess) => Promise<Report>
  signal?: AbortSignal | undefined
}

const SECONDS = { reading: 60, hooks: 600 }
const MOST_OUTPUT = 256 * 1024 * 1024

/** Runs git in the user's repository, with the environment as given, unlike `isolatedGit`. */
export async function tryGit(args: string[], { hooks, confined, ...call }: GitCall): Promise<Report> {
  const argv = [program('git'), '--no-pager', ...args]
  const subprocess = { ...call, argv, mostOutput: MOST_OUTPUT, seconds: hooks ? SECONDS.hooks : SECONDS.reading }
  call.signal?.throwIfAborted()
  const report = await (confined?.(subprocess) ??
    (hooks ? spawnSubprocess({ ...subprocess, argv: platform.userProgram(argv) }) : runSubprocess(subprocess)))
  if (report.stopped)
    throw new Refusal(
      `git ${args[args[0] === '-c' ? 2 : 0]} ${report.stopped}, and was stopped.\n${report.stderr}`.trim(),
    )
  return report
}

/** A failure is a Refusal with git's own output. */
export async function runGit(args: string[], call: GitCall): Promise<Buffer> {
  const { code, stdout, stderr } = await tryGit(args, call)
  if (code === 0) return stdout
  throw new Refusal(`git ${args[0]} failed:\n${stderr.trim() || `exit code ${code}`}`)
}

/** Git before 2.36 has no `git hook run`. An alias cannot replace a command, so only there does this one count. */
const HOOK_RUN = `alias.hook=!run() { file=$(git rev-parse --git-path "hooks/$3"); shift 4; test ! -x "$file" || "$file" "$@" >&2; }; run`

/** Runs a repository's hooks of one name, if it has any. A failure is a Refusal with their output. */
export async function runHook(name: string, args: string[], call: GitCall): Promise<void> {
  const { code, stderr } = await tryGit(['-c', HOOK_RUN, 'hook', 'run', '--ignore-missing', name, '--', ...args], call)
  if (code !== 0) throw new Refusal(`The ${name} hook failed:\n${stderr.trim() || `exit code ${code}`}`)
}
