import { once } from 'node:events'
import type { Terminal } from '../terminals/terminal.ts'
import type { Policy } from './backend.ts'
import type { Output } from './output.ts'

export interface CommandFacts {
  /** The number by which the model knows it. */
  session: number
  text: string
  cwd: string
  tty: boolean
  /** A rule, not an answer of the user's or the mode, allowed it. */
  byRule: boolean
  /** Null outside the sandbox. */
  policy: Policy | null
}

export interface Exit {
  code: number
  /** Why Warrant ended it, if it did. */
  ended: 'timeout' | 'stopped' | 'revoked' | null
  durationMs: number
}

/** Made once: a new error's stack would hold on to every command that was found gone at the same time. */
const GONE = new DOMException('The command has ended.', 'AbortError')

/** One command of the agent's, from its start until the last of its processes has gone. */
export class Command {
  readonly facts: CommandFacts
  readonly terminal: Terminal
  readonly output: Output
  readonly exited: Promise<Exit>
  /** Aborts once no process of it is left. */
  readonly gone: AbortSignal
  readonly reachedHosts = new Set<string>()
  /** Hosts that it was kept from reaching. */
  readonly refusedHosts = new Set<string>()
  /** What the user wrote for the model on denying a host. */
  readonly denialMessages: string[] = []
  exit: Exit | null = null
  #ended: Exit['ended'] = null
  readonly #holds = new Set<Promise<unknown>>()

  constructor(facts: CommandFacts, terminal: Terminal, output: Output, timeoutMs: number | null) {
    this.facts = facts
    this.terminal = terminal
    this.output = output
    const startedAt = performance.now()
    const timer = timeoutMs === null ? undefined : setTimeout(() => void this.kill('timeout'), timeoutMs)
    this.exited = terminal.process.exited.then(async (code) => {
      clearTimeout(timer)
      const ended = this.#ended ?? (terminal.killed ? 'stopped' : null)
      const durationMs = Math.round(performance.now() - startedAt)
      await output.catchUp(false)
      return (this.exit = { code, ended, durationMs })
    })
    const gone = new AbortController()
    this.gone = gone.signal
    terminal.once('gone', () => {
      void this.exited.then(() => output.close())
      gone.abort(GONE)
    })
  }

  kill(why: NonNullable<Exit['ended']>): Promise<void> {
    this.#ended ??= why
    return this.terminal.kill()
  }

  /** While the user is being asked on the command's behalf, there is no point in handing the wait to the model. */
  async holdFor<Answer>(question: Promise<Answer>): Promise<Answer> {
    this.#holds.add(question)
    return question.finally(() => this.#holds.delete(question))
  }

  /** Waits for the exit, for `ms`, or for the signal, whichever is first. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    const done = new AbortController()
    const aborted = signal.aborted ? Promise.resolve() : once(signal, 'abort', { signal: done.signal })
    const over = Promise.race([this.exited, aborted]).then(
      () => true,
      () => true,
    )
    let timer: NodeJS.Timeout | undefined
    const elapsed = (): Promise<boolean> => new Promise((resolve) => (timer = setTimeout(resolve, ms, false)))
    while (!(await Promise.race([over, elapsed()])) && this.#holds.size > 0) {
      await Promise.race([over, Promise.allSettled(this.#holds)])
    }
    clearTimeout(timer)
    done.abort()
  }
}
