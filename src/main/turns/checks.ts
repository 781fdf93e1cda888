import type { CheckProgress } from '../../shared/evidence.ts'
import type { Shortfall } from '../agent/agent.ts'
import type { CheckContext } from '../evidence/context.ts'
import { Judgement, type Request } from '../evidence/judgement.ts'
import { KeptRuns, surroundingsOf } from '../evidence/kept-runs.ts'
import { ModelRuns } from '../evidence/model-runs.ts'
import { followCommits } from '../evidence/old-files.ts'
import type { Check } from '../evidence/plan.ts'
import type { Findings } from '../evidence/records.ts'
import { shortfallOf } from '../evidence/shortfall.ts'
import { verdictOf, withMarks } from '../evidence/verdict.ts'
import { untilAborted } from '../system/until-aborted.ts'
import type { Feed } from '../threads/feed.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'

/** The checks of one turn: when they run, and how they show while they do. */
export class TurnChecks {
  /** Of the latest judgement, also if that was cut short. */
  findings: Findings | null = null
  readonly modelRuns: ModelRuns
  readonly context: CheckContext
  readonly #feed: Feed
  readonly runtime: ThreadRuntime
  readonly #cancel = new AbortController()
  readonly #ready: Promise<unknown>

  /** `planned` are the checks as the turn finds them. `earlier` settles once the turns before have their receipts. */
  constructor(feed: Feed, runtime: ThreadRuntime, context: CheckContext, planned: Check[], earlier: Promise<unknown>) {
    this.context = context
    this.#feed = feed
    this.runtime = runtime
    this.#ready = earlier.then(() => followCommits(context, runtime.thread))
    runtime.later(this.#ready)
    this.modelRuns = new ModelRuns(context, planned, this.#ready)
  }

  /** The latest findings as the user's marks leave them. */
  get marked(): Findings | null {
    return this.findings && withMarks(this.findings, this.context.store, this.runtime.thread)
  }

  /** Whether the turn, without changing a file, may have changed what the checks say of earlier work. */
  #renews(): boolean {
    const { store, threadId, gate } = this.context
    const { receipt } = this.runtime.thread
    if (!receipt || receipt.verdict === 'unchanged' || gate.readOnly) return false
    if (store.turns.find(receipt.turnId)?.receipt?.proof?.subject === 'uncommitted') return false
    const { surroundings } = store.checkMemory.of(threadId)
    return this.modelRuns.renews || (surroundings !== null && surroundings !== surroundingsOf(this.context))
  }

  /** For when the model says that it is done. With `always`, also if the turn changed nothing. */
  async afterAnswer(always: boolean): Promise<Shortfall | null> {
    const { changes, signal } = this.context
    const isWork = always || this.findings !== null || (await untilAborted(changes.hasChanged(), signal))
    if (!isWork && !this.#renews()) return null
    const findings = await this.judge({ subject: 'thread', asked: false })
    const shortfall = isWork && findings ? await shortfallOf(findings, this.context.records) : null
    return shortfall && this.resume() ? shortfall : null
  }

  /** Forgets the kept runs, so that everything runs again. */
  forgetRuns(): void {
    new KeptRuns(this.context).drop()
  }

  /** Returns the findings with their marks, or null if it was cancelled. That leaves the turn's other commands running. */
  async judge(request: Request, { cancellable = true } = {}): Promise<Findings | null> {
    const { store, threadId, records, viewCommands } = this.context
    const cancel = this.#cancel
    const signal = AbortSignal.any([this.context.signal, cancel.signal])
    const context = { ...this.context, signal, gate: this.context.gate.until(signal) }
    const marked = (): Findings => withMarks(judgement.findings, store, this.runtime.thread)
    const judgement: Judgement = new Judgement(context, request, (stage) => {
      const { checks, proof } = verdictOf(marked())
      // Whether these count is open until the comparisons end.
      const groups = proof.groups.filter(({ group }) => group !== 'uncompared')
      this.#show({ stage, checks, proof: { ...proof, groups, notCompared: null } }, judgement.findings)
    })
    if (cancellable) this.runtime.cancelChecks = () => cancel.abort()
    if (cancellable) this.#feed.updateThread(threadId, { checking: true })
    const judging = viewCommands.keepingSandbox(() => this.#ready.then(() => judgement.run()))
    this.runtime.later(judging)
    let isWhole = false
    try {
      // Stop waits neither for a snapshot nor for a view to be cleared away.
      await untilAborted(judging, signal)
      isWhole = true
      return marked()
    } catch (error) {
      if (!cancel.signal.aborted) throw error
      return null
    } finally {
      this.findings = isWhole ? judgement.findings : asStopped(judgement.findings)
      await records.save(this.findings)
      this.#show(null, null)
    }
  }

  /** Call before the turn does more than check. False if the user has ended it meanwhile. */
  resume(): boolean {
    if (this.#cancel.signal.aborted) return false
    this.runtime.cancelChecks = null
    this.#feed.updateThread(this.context.threadId, { checking: false })
    return true
  }

  #show(progress: CheckProgress | null, findings: Findings | null): void {
    this.runtime.checking = progress && findings && { progress, findings }
    this.#feed.thread(this.context.threadId, { type: 'checks/changed', checking: progress })
  }
}

/** What a judgement that was cut short leaves. */
function asStopped(findings: Findings): Findings {
  const checks = findings.checks.map((found) =>
    found.check.state === 'waiting' || found.check.state === 'running'
      ? { ...found, check: { ...found.check, state: 'unfinished' as const, cause: 'It was stopped.' } }
      : found,
  )
  return {
    ...findings,
    checks,
    problems: [...findings.problems, 'The checks were stopped before their comparisons ended.'],
  }
}
