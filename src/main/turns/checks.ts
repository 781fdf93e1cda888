import { messageOf } from '../../shared/errors.ts'
import type { CheckProgress } from '../../shared/evidence.ts'
import type { CheckFailure } from '../agent/agent.ts'
import type { CheckContext } from '../evidence/context.ts'
import { keptRuns, surroundingsOf } from '../evidence/kept-runs.ts'
import { checkFailureOf } from '../evidence/model-report.ts'
import { followModelRuns, type ModelRuns } from '../evidence/model-runs.ts'
import { followCommits } from '../evidence/old-files.ts'
import type { Check } from '../evidence/plan.ts'
import type { Findings } from '../evidence/records.ts'
import { verdictOf, withMarks } from '../evidence/verdict.ts'
import { Verification, type Request } from '../evidence/verification.ts'
import { untilAborted } from '../system/waiting.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'

const STOPPED = 'It was stopped.'

/** The checks of one turn: when they run, and how they show while they do. */
export class TurnChecks {
  /** Of the latest verification, also if that was cut short. */
  findings: Findings | null = null
  readonly modelRuns: ModelRuns
  readonly context: CheckContext
  readonly #runtime: ThreadRuntime
  readonly #cancel = new AbortController()
  readonly #ready: Promise<unknown>

  /** `planned` are the checks as the turn finds them. `earlier` settles once the turns before have their receipts. */
  constructor(runtime: ThreadRuntime, context: CheckContext, planned: Check[], earlier: Promise<unknown>) {
    this.context = context
    this.#runtime = runtime
    this.#ready = earlier.then(() => followCommits(context, runtime.thread))
    runtime.later(this.#ready)
    this.modelRuns = followModelRuns(context, planned, this.#ready)
  }

  /** The latest findings as the user's marks leave them. */
  get marked(): Findings | null {
    return this.findings && withMarks(this.findings, this.context.store, this.#runtime.thread)
  }

  /** Whether the turn, without changing a file, may have changed what the checks say of earlier work. */
  #renews(): boolean {
    const { store, threadId, gate } = this.context
    const { receipt } = this.#runtime.thread
    if (!receipt || receipt.verdict === 'unchanged' || gate.readOnly) return false
    if (store.turns.find(receipt.turnId)?.receipt?.proof?.subject === 'uncommitted') return false
    const { surroundings } = store.checkMemory.of(threadId)
    return this.modelRuns.renews() || (surroundings !== null && surroundings !== surroundingsOf(this.context))
  }

  /** For when the model says that it is done. With `always`, also if the turn changed nothing. */
  async afterAnswer(always: boolean): Promise<CheckFailure | null> {
    const { changes, signal } = this.context
    const isWork = always || this.findings !== null || (await untilAborted(changes.hasChanged(), signal))
    if (!isWork && !this.#renews()) return null
    const findings = await this.judge({ subject: 'thread', asked: false })
    const checkFailure = isWork && findings ? await checkFailureOf(findings, this.context.records) : null
    return checkFailure && this.resume() ? checkFailure : null
  }

  /** Forgets the kept runs, so that everything runs again. */
  forgetRuns(): void {
    keptRuns(this.context).drop()
  }

  /** Returns the findings with their marks, or null if it was cancelled. That leaves the turn's other commands running. */
  async judge(request: Request, { cancellable = true } = {}): Promise<Findings | null> {
    const { store, records, viewCommands } = this.context
    const cancel = this.#cancel
    const signal = AbortSignal.any([this.context.signal, cancel.signal])
    const context = { ...this.context, signal, gate: this.context.gate.until(signal) }
    const marked = (): Findings => withMarks(verification.findings, store, this.#runtime.thread)
    const verification: Verification = new Verification(context, request, (stage) => {
      const { checks, proof } = verdictOf(marked())
      // Whether these count is open until the comparisons end.
      const groups = proof.groups.filter(({ group }) => group !== 'uncompared')
      this.#show({ stage, checks, proof: { ...proof, groups, notCompared: null } }, verification.findings)
    })
    if (cancellable) this.#cancelWith(() => cancel.abort())
    const verifying = viewCommands.keepingSandbox(() => this.#ready.then(() => verification.run()))
    this.#runtime.later(verifying)
    let cutShort: string | null = null
    try {
      // Stop waits neither for a snapshot nor for a view to be cleared away.
      await untilAborted(verifying, signal)
      return marked()
    } catch (error) {
      cutShort = signal.aborted ? STOPPED : messageOf(error)
      if (!cancel.signal.aborted) throw error
      return null
    } finally {
      this.findings = cutShort === null ? verification.findings : asUnfinished(verification.findings, cutShort)
      await records.save(this.findings)
      this.#show(null, null)
    }
  }

  /** Call before the turn does more than check. False if the user has ended it meanwhile. */
  resume(): boolean {
    if (this.#cancel.signal.aborted) return false
    this.#cancelWith(null)
    return true
  }

  #cancelWith(cancel: (() => void) | null): void {
    this.#runtime.cancelChecks = cancel
    this.context.store.threads.update(this.context.threadId, { checking: cancel !== null })
  }

  #show(progress: CheckProgress | null, findings: Findings | null): void {
    this.#runtime.checking = progress && findings && { progress, findings }
    this.context.store.feed.thread(this.context.threadId, { type: 'checks/changed', checking: progress })
  }
}

/** What a verification that was cut short leaves. */
function asUnfinished(findings: Findings, cause: string): Findings {
  const checks = findings.checks.map((found) =>
    found.check.state === 'waiting' || found.check.state === 'running'
      ? { ...found, check: { ...found.check, state: 'unfinished' as const, cause } }
      : found,
  )
  const problem =
    cause === STOPPED
      ? 'The checks were stopped before their comparisons ended.'
      : `The checks could not finish. ${cause}`
  return { ...findings, checks, problems: [...findings.problems, problem] }
}
