import { statSync } from 'node:fs'
import { attempt } from '../system/attempt.ts'
import type { Environment } from '../system/environment.ts'
import { signal } from '../system/kill-tree.ts'
import { TAG_VARIABLE } from '../system/platform/table.ts'
import type { OnOutput, Process } from '../system/process.ts'
import { bash } from '../system/programs.ts'
import { Starter } from '../system/starter.ts'
import type { Supervisor } from '../system/supervisor.ts'
import type { RunningSandbox, Guard, Policy } from './backend.ts'

/** A shell that has not answered by then was stopped by something. */
const PATIENCE_MS = 1000

/** These name the command, so they come with it. */
const OWN_VARIABLE = new RegExp(`^(${TAG_VARIABLE}|https?_proxy|HTTPS?_PROXY)$`)

/** Reads a command's text, folder and variables, prints one character if they came whole, and becomes that command. */
const WAIT = `mapfile -d '' -t warrant_order && [[ \${#warrant_order[@]} -gt 3 && -z \${warrant_order[-1]} ]] &&
cd -- "\${warrant_order[1]}" && unset OLDPWD && export "\${warrant_order[@]:2:\${#warrant_order[@]}-3}" &&
printf . && exec "$BASH" --norc -c "\${warrant_order[0]}" bash </dev/null 2>&1`

interface Wanted extends Pick<RunningSandbox, 'wrap'> {
  text: string
  cwd: string
  env: Environment
  policy: Policy
}

/** A guard is a mount, which is lost when its file is replaced. The new file may get the old one's number. */
function identityOf({ path, kind }: Guard): string {
  const stats = attempt(() => statSync(path, { bigint: true }))
  return stats ? `${stats.ino} ${kind === 'pinned' ? stats.birthtimeNs : stats.ctimeNs}` : 'missing'
}

/** Builds a command's own sandbox, in which a shell waits to be told the command. */
function standBy(starter: Starter, supervisor: Supervisor) {
  /** True once the shell has taken a command, false once it has ended without one. */
  const outcome = Promise.withResolvers<boolean>()
  let taken = false
  let pass: OnOutput | undefined
  const started = starter.start((text) => {
    pass?.(taken ? text : text.slice(1))
    outcome.resolve((taken = true))
  })
  async function cleanUpIfUnused(): Promise<void> {
    const process = await started
    if (!process) return
    const forget = supervisor.adopt(process.pid)
    await process.exited
    if (taken) return
    process.release()
    process.input.destroy()
    signal(-process.pid, 'SIGKILL')
    forget()
  }
  void Promise.allSettled([cleanUpIfUnused()]).then(() => outcome.resolve(false))

  return {
    /** Null when the shell did not take the command, and now never will. With no words it just ends. */
    async tell(words: string[], onOutput?: OnOutput): Promise<Process | null> {
      const process = await started.catch(() => null)
      if (!process) return null
      pass = onOutput
      process.input.end(words.map((word) => `${word}\0`).join(''))
      const timer = setTimeout(signal, PATIENCE_MS, -process.pid, 'SIGKILL')
      return (await outcome.promise.finally(() => clearTimeout(timer))) ? process : null
    },
  }
}

/**
 * Builds the next command's sandbox ahead of time, on the guess that it will be like the last one's. A sandbox
 * serves one command, and only if a new one would be built in the same way over the same files.
 */
export class Standby {
  readonly #running: RunningSandbox
  readonly #supervisor: Supervisor
  #next: { identity: string; starter: Starter; waiting: ReturnType<typeof standBy> } | undefined

  constructor(running: RunningSandbox, supervisor: Supervisor) {
    this.#running = running
    this.#supervisor = supervisor
  }

  /** Starts a command that needs no terminal. Null when no sandbox that fits it is standing by. */
  async start({ text, cwd, env, policy, wrap }: Wanted, stop: AbortSignal, onOutput: OnOutput) {
    const variables = Object.entries(env)
    // Libraries that the agent can write would run in the waiting shell.
    if (!this.#running.buildsAhead || variables.some(([name]) => name.startsWith('LD_'))) return null
    const own = variables.filter(([name]) => OWN_VARIABLE.test(name))
    const shared = variables.filter(([name]) => !OWN_VARIABLE.test(name))
    const argv = bash(WAIT)
    const launch = await wrap(policy, { argv, cwd: '/', env: Object.fromEntries(shared), tty: false })
    stop.throwIfAborted()
    if (!this.#running.alive) return null

    const identity = JSON.stringify([launch, policy.guards.map(identityOf)])
    if (this.#next?.identity !== identity || !this.#next.starter.alive) void this.dismiss()
    const started = this.#next?.waiting.tell([text, cwd, ...own.map((pair) => pair.join('=')), ''], onOutput)
    const starter = this.#next?.starter ?? new Starter(launch, this.#supervisor.pipes)
    this.#next = { identity, starter, waiting: standBy(starter, this.#supervisor) }
    return started ?? null
  }

  async dismiss(): Promise<void> {
    const next = this.#next
    this.#next = undefined
    next?.starter.dismiss()
    await next?.waiting.tell([])
  }
}
