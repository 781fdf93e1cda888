import { setTimeout as sleep } from 'node:timers/promises'
import { Refusal } from '../../shared/errors.ts'
import type { BodyOf } from '../../shared/items.ts'
import { ModelError } from '../models/model.ts'
import type { RepairDegree } from '../store/history.ts'
import type { Agent } from './agent.ts'
import { Budget } from './budget.ts'
import { compact } from './compaction.ts'
import { repairsFor } from './repair.ts'

const FIRST_DELAY_MS = 500
const LONGEST_DELAY_MS = 30_000
const LONGEST_RETRY_AFTER_MS = 15 * 60_000
/** A server that never answered in this turn is more likely misspelt or off than restarting. */
const FEW_RETRIES = 2
/** Compactions in a row that bought at most one step each. */
const FUTILE_COMPACTIONS = 3

/** Decides what a failed request calls for, and has the next one made accordingly. Every remedy can run out. */
export class Retries {
  /** The repair that the next request tries. It is recorded only if it works. */
  repair: RepairDegree | undefined
  readonly #agent: Agent
  #untriedRepairs: RepairDegree[] | undefined
  #retries = 0
  #contact = false
  #mustCompact = false
  #learnedWindow: number | undefined
  #stepsSinceCompaction = Infinity
  #futileCompactions = 0

  constructor(agent: Agent) {
    this.#agent = agent
  }

  async budget(): Promise<Budget> {
    const window = await this.#agent.model.window(this.#agent.context.signal)
    return new Budget({ ...window, tokens: this.#learnedWindow ?? window.tokens })
  }

  /** Waits out a rate limit that another thread has met. Its own is over, or the user has cut the wait short. */
  async #coolDown(): Promise<void> {
    const { cooldowns, model, cacheKey } = this.#agent
    for (;;) {
      const cooldown = cooldowns.get(model.server)
      if (!cooldown || cooldown.until <= Date.now() || cooldown.by === cacheKey) return
      const at = cooldown.until + Math.ceil(Math.random() * FIRST_DELAY_MS)
      await this.#pause({ type: 'retry', cause: cooldown.cause, attempt: 0, of: 0, at })
    }
  }

  /** Compacts the history if the next request would not fit, or the last one did not. */
  async makeRoom(): Promise<Budget> {
    const { transcript } = this.#agent
    await this.#coolDown()
    const budget = await this.budget()
    if (transcript.compactable && (this.#mustCompact || !budget.fits(transcript.length))) {
      if (this.#futileCompactions === FUTILE_COMPACTIONS || budget.cannotHold(transcript.keptBytes))
        throw new Refusal(budget.tooSmall())
      await compact(this.#agent, budget)
      this.#futileCompactions = this.#stepsSinceCompaction <= 1 ? this.#futileCompactions + 1 : 0
      this.#stepsSinceCompaction = 0
      this.repair = undefined
    }
    this.#mustCompact = false
    // Any other server says so itself, and counts better.
    if (budget.window.truncates && !budget.fits(transcript.length)) throw new Refusal(budget.tooSmall())
    return budget
  }

  /** The model got somewhere: it answered, or made a call before its stream broke. */
  progressed(): void {
    this.#retries = 0
    this.#contact = true
    this.#untriedRepairs = undefined
    this.#stepsSinceCompaction++
  }

  /** Returns when another request is worth making, and throws when not. */
  async absorb(error: unknown): Promise<void> {
    if (!(error instanceof ModelError)) throw error
    const { model, transcript } = this.#agent
    switch (error.kind) {
      case 'rate':
      case 'transient':
        return this.#wait(error, model.maxRetries)
      case 'unreachable':
        return this.#wait(error, this.#contact ? model.maxRetries : Math.min(model.maxRetries, FEW_RETRIES))
      case 'overflow':
        this.#learnedWindow = error.windowTokens ?? this.#learnedWindow
        if (!transcript.compactable) throw new Refusal((await this.budget()).tooSmall())
        this.#mustCompact = true
        return
      case 'history':
      case 'invalid':
        // A server's own fault may be a passing one, such as a call that the model garbled this time.
        if (error.mayPass && this.#retries < FEW_RETRIES) return this.#wait(error, FEW_RETRIES)
        this.#untriedRepairs ??= repairsFor(transcript.history, model.origin, error.kind === 'history')
        this.repair = this.#untriedRepairs.shift()
        if (this.repair === undefined) throw error
        return
      case 'quota':
      case 'authentication':
      case 'refused':
        throw error
    }
  }

  async #wait(error: ModelError, of: number): Promise<void> {
    const attempt = ++this.#retries
    if (attempt > of) throw error
    const { retryAfterMs = 0 } = error
    if (retryAfterMs > LONGEST_RETRY_AFTER_MS)
      throw new Refusal(`${error.message} It asks to wait ${Math.ceil(retryAfterMs / 60_000)} minutes.`)
    // Spread out, so that threads which failed together do not come back together.
    const backOff = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), LONGEST_DELAY_MS) * (0.8 + 0.4 * Math.random())
    const at = Date.now() + Math.ceil(Math.max(retryAfterMs, backOff))
    const { cooldowns, model, cacheKey } = this.#agent
    if (error.kind === 'rate' && at > (cooldowns.get(model.server)?.until ?? 0))
      cooldowns.set(model.server, { until: at, cause: error.message, by: cacheKey })
    await this.#pause({ type: 'retry', cause: error.message, attempt, of, at })
  }

  async #pause(body: BodyOf<'retry'>): Promise<void> {
    const { transcript, context } = this.#agent
    const item = transcript.show(body)
    try {
      // A timer can fire a millisecond before the clock gets there.
      await sleep(Math.max(0, body.at - Date.now()) + 2, undefined, { signal: context.signal })
    } finally {
      item.finish(context.signal.aborted ? 'interrupted' : 'completed')
    }
  }
}
