import { setTimeout as sleep } from 'node:timers/promises'
import { shellEnv } from 'shell-env'
import type { Environment } from '../system/environment.ts'

const TIMEOUT_MS = 5000

/** An app started from a dock or launcher lacks what the user's shell puts on PATH. One started from a terminal has it. */
export async function loginEnvironment(env: Environment): Promise<Environment> {
  if (process.platform === 'win32') return env
  if (env['TERM'] && env['TERM'] !== 'dumb' && env['TERM'] !== 'linux') return env
  const fromShell = await Promise.race([
    shellEnv(env['SHELL']).catch(() => ({})),
    sleep(TIMEOUT_MS, {}, { ref: false }),
  ])
  // shell-env sets these for its own probe, and splits a value of several lines into stray names.
  const own = Object.entries(fromShell).filter(
    ([name]) => /^[A-Za-z_]\w*$/.test(name) && !/^(DISABLE_AUTO_UPDATE|ZSH_TMUX_AUTOSTART)/.test(name),
  )
  // WARRANT_HOME was chosen, and its database opened, by the app's own variables.
  return { ...env, ...Object.fromEntries(own), HOME: env['HOME'], WARRANT_HOME: env['WARRANT_HOME'] }
}
