import type { TerminalId } from '../../shared/ids.ts'
import { untilAborted, within } from '../system/waiting.ts'
import type { Terminal } from '../terminals/terminal.ts'
import type { Policy } from './backend.ts'
import type { Output } from './output.ts'
import type { View } from './views/view.ts'

export interface CommandFacts {
  terminalId: TerminalId
  /** The number by which the model knows it. */
  session: number
  text: string
  cwd: string
  tty: boolean
  /** A rule, not an answer of the user's or the mode, allowed it. */
  byRule: boolean
  /** The private view that it runs in, with `cwd` under the view's root. */
  view?: View | undefined
  /** Null outside the sandbox. */
  policy: Policy | null
}

/** A command, or a program of Warrant's in the sandbox: whatever can reach a host or write a file for a thread. */
export interface Run {
  readonly facts: Pick<CommandFacts, 'text' | 'cwd' | 'policy'>
  /** Aborts once no process of it is left. */
  readonly gone: AbortSignal
  readonly exited?: Promise<unknown>
  readonly terminal?: Terminal
  readonly reachedHosts: Set<string>
  /** Hosts that it was kept from reaching. */
  readonly refusedHosts: Set<string>
  /** What the user wrote for the model on denying a host. */
  readonly denialMessages: string[]
  /** Hears of each question about a host that it waits for. */
  onQuestion?: (answered: Promise<unknown>) => void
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
export class Command implements Run {
  readonly facts: CommandFacts
  readonly terminal: Terminal
  readonly output: Output
  readonly exited: Promise<Exit>
  readonly gone: AbortSignal
  readonly reachedHosts = new Set<string>()
  readonly refusedHosts = new Set<string>()
  readonly denialMessages: string[] = []
  exit: Exit | null = null
  #ended: Exit['ended'] = null
  readonly #questions = new Set<Promise<unknown>>()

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

  onQuestion(answered: Promise<unknown>): void {
    const settled = Promise.allSettled([answered]).then(() => void this.#questions.delete(settled))
    this.#questions.add(settled)
  }

  /** Waits for the exit, for `ms`, or for the signal, whichever is first. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    await within(ms, this.exited, signal)
    // While the user is being asked on the command's behalf, there is no point in handing the wait to the model.
    if (this.exit || this.#questions.size === 0) return
    await untilAborted(Promise.race([this.exited, Promise.all(this.#questions)]), signal).then(
      () => this.wait(ms, signal),
      () => {},
    )
  }
}
