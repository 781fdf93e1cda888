import { mkdtemp } from 'node:fs/promises'
import { Refusal } from '../../shared/errors.ts'
import { platform } from '../system/platform/current.ts'
import { bash, systemEnvironment } from '../system/programs.ts'
import type { Supervisor } from '../system/supervisor.ts'
import { within } from '../system/waiting.ts'
import type { Backend } from './backend.ts'

const SECONDS = 20
const STARTED = 'started\n'
const PASSED = 'passed\n'

/** The sandbox starts, but an ordinary program fails in it. */
export class BrokenInside extends Refusal {}

/**
 * Only programs that really ran in a sandbox show that it works, and only if they started as a command does, writing
 * to a real pipe. `more` are lines of bash for what a back end is likely to break.
 */
export async function runTrial(open: Backend['open'], supervisor: Supervisor, more: string[] = []): Promise<void> {
  const temporary = await mkdtemp(`${supervisor.folder}/probe-`)
  const script = [
    `echo started; set -e -o pipefail; trap 'echo "$BASH_COMMAND: exit code $?"' ERR`,
    ...more,
    'echo passed | cat',
  ]
  const launch = {
    argv: bash(script.join('\n')),
    cwd: '/',
    env: { ...systemEnvironment, TMPDIR: temporary },
    tty: false,
  }
  // Made while the sandbox is built. A failure shows again when the pipe is taken.
  const pipes = supervisor.pipes.stock().catch(() => {})
  const running = await open({ supervisor, temporary, proxySocket: null }).finally(() => pipes)
  let printed = ''
  let ending = `it had not ended after ${SECONDS} s`
  try {
    const wrapped = await running.wrap({ exposures: [], guards: [] }, launch)
    const child = await platform.startCommand(wrapped, supervisor, (text) => (printed += text))
    let exited = false
    await within(
      SECONDS * 1000,
      child.exited.then((code) => ((exited = true), (ending = `it ended with code ${code}`))),
    )
    if (!exited) await platform.endCommand(child.pid, `${supervisor.id}:trial`)
    child.release()
  } finally {
    await running.close()
  }
  if (printed.endsWith(PASSED)) return
  const said = printed.replace(STARTED, '').trim().slice(-600) || `a trial command printed nothing, and ${ending}`
  throw printed.includes(STARTED) ? new BrokenInside(`ordinary programs fail in it. ${said}`) : new Refusal(said)
}
