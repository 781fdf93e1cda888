import { statSync } from 'node:fs'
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

export interface Order {
  text: string
  cwd: string
  env: Environment
}

/** A guard is a mount, which is lost when its file is replaced. The new file may get the old one's number. */
function identityOf({ path, kind }: Guard): string {
  try {
    const { ino, birthtimeNs, ctimeNs } = statSync(path, { bigint: true })
    return `${ino} ${kind === 'pinned' ? birthtimeNs : ctimeNs}`
  } catch {
    return 'missing'
  }
}

/** A command's own sandbox, already built, in which a shell waits to be told the command. */
class Waiting {
  readonly #started: ReturnType<Starter['start']>
  /** True once the shell has taken a command, false once it has ended without one. */
  readonly #taken = Promise.withResolvers<boolean>()
  #onOutput: OnOutput = () => {}

  constructor(starter: Starter, supervisor: Supervisor) {
    let taken = false
    const onOutput = (text: string): void => {
      this.#onOutput(taken ? text : text.slice(1))
      this.#taken.resolve((taken = true))
    }
    this.#started = starter.start(onOutput)
    void this.#started
      .then(async (process) => {
        if (!process) return
        const forget = supervisor.adopt(process.pid)
        await process.exited
        if (taken) return
        process.release()
        process.input.destroy()
        signal(-process.pid, 'SIGKILL')
        forget()
      })
      .catch(() => {})
      .finally(() => this.#taken.resolve(false))
  }

  /** Null when the shell did not take the command, and now never will. With no words it just ends. */
  async tell(words: string[], onOutput: OnOutput = () => {}): Promise<Process | null> {
    const process = await this.#started.catch(() => null)
    if (!process) return null
    this.#onOutput = onOutput
    process.input.end(words.map((word) => `${word}\0`).join(''))
    const timer = setTimeout(signal, PATIENCE_MS, -process.pid, 'SIGKILL')
    const taken = await this.#taken.promise
    clearTimeout(timer)
    return taken ? process : null
  }
}

/**
 * Builds the next command's sandbox ahead of time, on the guess that it will be like the last one's. A sandbox
 * serves one command, and only if a new one would be built in the same way over the same files.
 */
export class Standby {
  readonly #running: RunningSandbox
  readonly #supervisor: Supervisor
  #next: { identity: string; starter: Starter; waiting: Waiting } | undefined

  constructor(running: RunningSandbox, supervisor: Supervisor) {
    this.#running = running
    this.#supervisor = supervisor
  }

  /** Starts a command that needs no terminal. Null when no sandbox that fits it is standing by. */
  async start(
    { text, cwd, env }: Order,
    policy: Policy,
    stop: AbortSignal,
    onOutput: OnOutput,
  ): Promise<Process | null> {
    const variables = Object.entries(env)
    // Libraries that the agent can write would run in the waiting shell.
    if (!this.#running.buildsAhead || variables.some(([name]) => name.startsWith('LD_'))) return null
    const { own = [], shared = [] } = Object.groupBy(variables, ([name]) =>
      OWN_VARIABLE.test(name) ? 'own' : 'shared',
    )
    const argv = bash(WAIT)
    const launch = await this.#running.wrap(policy, { argv, cwd: '/', env: Object.fromEntries(shared), tty: false })
    stop.throwIfAborted()
    if (!this.#running.alive) return null

    const identity = JSON.stringify([launch, policy.guards.map(identityOf)])
    if (this.#next?.identity !== identity || !this.#next.starter.alive) void this.dismiss()
    const started = this.#next?.waiting.tell([text, cwd, ...own.map((pair) => pair.join('=')), ''], onOutput)
    const starter = this.#next?.starter ?? new Starter(launch, this.#supervisor.pipes)
    this.#next = { identity, starter, waiting: new Waiting(starter, this.#supervisor) }
    return started ?? null
  }

  async dismiss(): Promise<void> {
    const next = this.#next
    this.#next = undefined
    next?.starter.dismiss()
    await next?.waiting.tell([])
  }
}
