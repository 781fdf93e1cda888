import { AsyncLocalStorage } from 'node:async_hooks'
import { EventEmitter, once } from 'node:events'
import pLimit from 'p-limit'
import type { ApprovalRequest, Decision } from '../../shared/access.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { Clock } from './clock.ts'
import { Unanswered } from './faults.ts'

export type Form = Extract<ApprovalRequest, { kind: 'form' }>
/** Resolves to null when nobody can answer. */
type Ask = (form: Form, signal: AbortSignal) => Promise<Decision | null>

export interface Caller {
  threadId: ThreadId
  signal: AbortSignal
  /** Null where no question can be shown. */
  ask: Ask | null
  readOnly: boolean
}

/** A server that asks usually does so at once, so this long alone with it shows whose call a question belongs to. */
const HEAD_START_MS = 500

/** A request that is under way. Its clock stands still while the user is being asked. */
interface Call {
  caller: Caller
  signal: AbortSignal
  clock: Clock
  giveUp: (why: string) => void
  /** Ends its head start. */
  letNextStart: () => void
}

/** The requests under way on one connection, which threads may share. It finds out whose call a question is about. */
export class Calls {
  readonly #open = new Set<Call>()
  /** Over HTTP a question arrives on its call's own stream, and so in its asynchronous context. */
  readonly #current = new AsyncLocalStorage<Call>()
  readonly #events = new EventEmitter<{ ended: [] }>().setMaxListeners(0)
  readonly #oneAtATime = pLimit(1)
  #undecided = false

  /** `sharedStream`: nothing in a question says which call it came from. */
  async run<Result>(
    caller: Caller,
    { seconds, sharedStream }: { seconds: number; sharedStream: boolean },
    send: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const letNextStart = sharedStream && !caller.readOnly ? await this.#turn() : () => {}
    const headStart = setTimeout(letNextStart, HEAD_START_MS)
    const givenUp = new AbortController()
    const giveUp = (why: string): void => {
      if (this.#open.has(call)) givenUp.abort(new Unanswered(why))
    }
    const clock = new Clock(seconds, () => giveUp(`it did not answer within ${seconds} s`))
    const call: Call = { caller, signal: AbortSignal.any([caller.signal, givenUp.signal]), clock, giveUp, letNextStart }
    this.#open.add(call)
    try {
      caller.signal.throwIfAborted()
      return await this.#current.run(call, send, call.signal)
    } catch (error) {
      throw call.signal.aborted ? call.signal.reason : error
    } finally {
      clearTimeout(headStart)
      clock.stop()
      letNextStart()
      this.#open.delete(call)
      this.#events.emit('ended')
    }
  }

  #turn(): Promise<() => void> {
    return new Promise((resolve) => void this.#oneAtATime(() => new Promise<void>(resolve)))
  }

  /** Those of the calls that are under way. */
  get clocks(): Clock[] {
    return [...this.#open].map(({ clock }) => clock)
  }

  /** The call that is being sent. */
  get current(): Call | undefined {
    return this.#current.getStore()
  }

  /** The call that asked cannot end before it is answered, so the others are waited out. Empty when there is no telling. */
  async #askers(signal: AbortSignal): Promise<Call[]> {
    const known = this.current
    if (known) return this.#open.has(known) ? [known] : []
    const working = [...this.#open].filter(({ clock }) => !clock.paused)
    const suspects = working.length > 0 ? working : [...this.#open]
    const left = () => suspects.filter((call) => this.#open.has(call))
    const unclear = () => new Set(left().map(({ caller }) => caller.threadId)).size > 1
    if (!unclear()) return left()
    // Two such questions would wait for each other.
    if (this.#undecided) return []
    this.#undecided = true
    try {
      while (unclear()) await once(this.#events, 'ended', { signal })
    } finally {
      this.#undecided = false
    }
    return suspects.some((call) => call.signal.aborted) ? [] : left()
  }

  /** Runs `converse` with the thread whose call caused a question. Null when there is none to ask. */
  async withAsker<Answer>(
    cancelled: AbortSignal,
    converse: (ask: (form: Form) => Promise<Decision | null>) => Promise<Answer>,
  ): Promise<Answer | null> {
    const calls = await this.#askers(cancelled)
    const ask = calls.find(({ caller }) => caller.ask)?.caller.ask
    if (!ask) return null
    const over = new AbortController()
    const withdraw = (): void => {
      if (!calls.some((call) => this.#open.has(call))) over.abort()
    }
    this.#events.on('ended', withdraw)
    const answered = converse((form) => ask(form, AbortSignal.any([cancelled, over.signal])))
    for (const { clock, letNextStart } of calls) {
      clock.pauseUntil(answered)
      letNextStart()
    }
    return answered.finally(() => this.#events.off('ended', withdraw))
  }
}
