import { Refusal } from '../../../shared/errors.ts'
import type { Environment } from '../../config/home.ts'
import { QUOTED_CHARS, type Report } from '../../sandbox/errands/errand.ts'
import { runErrand } from '../../sandbox/errands/run.ts'
import { spawnErrand } from '../../sandbox/errands/spawned.ts'
import { platform } from '../../sandbox/platform/platform.ts'
import { program } from '../../sandbox/programs.ts'

export interface GitCall {
  cwd: string
  env: Environment
  input?: string | Buffer
  /** The user's hooks may run. They get longer, and none of Warrant's descriptors. */
  hooks?: boolean
}

const SECONDS = { reading: 60, hooks: 600 }
const MOST_OUTPUT = 256 * 1024 * 1024

/** Runs git in the user's repository, with the environment as given, unlike `isolatedGit`. */
export async function tryGit(args: string[], { hooks, ...call }: GitCall): Promise<Report> {
  const argv = [program('git'), '--no-pager', ...args]
  const errand = { ...call, argv, mostOutput: MOST_OUTPUT }
  const report = await (hooks
    ? spawnErrand({ ...errand, argv: platform.userProgram(argv), seconds: SECONDS.hooks })
    : runErrand({ ...errand, seconds: SECONDS.reading }))
  if (report.stopped) throw new Refusal(`git ${args[0]} ${report.stopped}, and was stopped.\n${report.stderr}`.trim())
  return report
}

/** A failure is a Refusal with git's own output. */
export async function runGit(args: string[], call: GitCall): Promise<Buffer> {
  const { code, stdout, stderr } = await tryGit(args, call)
  if (code === 0) return stdout
  const said = args[0] === 'commit' ? stdout.subarray(-QUOTED_CHARS).toString() : ''
  throw new Refusal(`git ${args[0]} failed:\n${`${stderr}${said}`.trim() || `exit code ${code}`}`)
}
