import { messageOf, Refusal } from '../../shared/errors.ts'
import { newId, TurnId, type ThreadId } from '../../shared/ids.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import { type Ending, COMPLETED } from '../agent/agent.ts'
import type { Request } from '../evidence/verification.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from '../threads/feed.ts'
import type { Receipts } from '../threads/receipts.ts'
import type { Recovery } from '../threads/recovery.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Place } from '../threads/timeline.ts'
import { type LandingInput, Halt, type TurnInput, type TurnControl, BUSY } from '../threads/turn-input.ts'
import type { Verdicts } from '../threads/verdicts.ts'
import type { ToolContext } from '../tools/tool.ts'
import type { AutoCommit } from './auto-commit.ts'
import type { TurnConfiguration } from './configuration.ts'
import type { TurnContext, TurnContexts } from './context.ts'
import type { LandingTurns } from './landing.ts'
import type { Conversation, ModelTurns } from './model-turn.ts'
import type { Slot, Slots } from './slots.ts'

interface Needs {
  store: Store
  feed: Feed
  recovery: Recovery
  receipts: Receipts
  verdicts: Verdicts
  slots: Slots
  contexts: TurnContexts
  model: ModelTurns
  landings: LandingTurns
  autoCommit: AutoCommit
  /** Finds the model and settings for a turn, or throws a Refusal that says what is missing. */
  configure: (thread: Thread) => Promise<TurnConfiguration>
  setUpWorktree: (place: Place, context: ToolContext) => Promise<void>
  attended: boolean
}

/** What a turn does, once it is stored. */
type Work =
  | { kind: 'model'; conversation: Conversation }
  | { kind: 'checks'; request: Request; afresh: boolean }
  | { kind: 'landing'; order: LandingInput }

interface Begun {
  turn: Turn
  work: Work
  gate: Gate
}

/** One turn, from its message to its receipt. */
export class Turns {
  readonly #needs: Needs

  constructor(needs: Needs) {
    this.#needs = needs
  }

  async run(runtime: ThreadRuntime, input: TurnInput, control: TurnControl): Promise<Turn> {
    const { feed, slots, contexts, setUpWorktree } = this.#needs
    const { signal } = control
    const { turn, work, gate } = await this.#begin(runtime, input, signal)
    control.onBegin()

    const slot = slots.slotFor(signal, (waiting) => feed.updateThread(runtime.thread.id, { waiting }))
    let auditGit: (() => Promise<void>) | undefined
    let context: TurnContext | undefined
    let ending: Pick<Turn, 'status' | 'error'>
    try {
      await slot.take()
      auditGit = runtime.beginTurn(turn.id)
      context = contexts.open(
        runtime,
        turn.id,
        gate,
        signal,
        work.kind === 'model' ? work.conversation.briefing.checks : [],
      )
      runtime.protection = context.changes.protection
      if (turn.kind !== 'compact') await setUpWorktree(context.place, context.tools)
      ending = await this.#perform(runtime, work, context, slot)
    } catch (error) {
      const reason: unknown = signal.aborted ? signal.reason : error
      ending =
        reason instanceof Halt ? { status: reason.status, error: null } : { status: 'failed', error: messageOf(reason) }
    }
    slot.leave()

    const counted = work.kind === 'model' ? work.conversation.recorder.turn : turn
    const ended = await this.#end(runtime, { ...counted, ...ending }, context, control)
    runtime.later(auditGit?.())
    return ended
  }

  /** Stores the turn and its message, or throws and stores nothing. */
  async #begin(runtime: ThreadRuntime, input: TurnInput, signal: AbortSignal): Promise<Begun> {
    const { store, model, landings, configure } = this.#needs
    const { thread } = runtime
    const id = newId(TurnId)
    const gate = runtime.gateFor(id, signal)
    switch (input.kind) {
      case 'checks': {
        const { what, base, anyway } = input
        const earlier = what === 'compare' && store.turns.latest(thread.id)?.receipt?.proof?.subject
        const request: Request = {
          subject: what === 'uncommitted' ? what : earlier || 'thread',
          base,
          anyway,
          asked: true,
        }
        const turn = this.#add(thread.id, id, 'checks')
        return { turn, gate, work: { kind: 'checks', request, afresh: what !== 'compare' } }
      }
      case 'landing':
        landings.check(thread.id, input)
        return { turn: this.#add(thread.id, id, 'landing'), gate, work: { kind: 'landing', order: input } }
      case 'message':
      case 'queued':
      case 'continue':
      case 'compact': {
        const briefing = await model.brief(thread, input, await configure(thread), gate)
        return store.transaction(() => {
          const before = runtime.thread
          const turn = this.#add(
            thread.id,
            id,
            input.kind === 'compact' ? 'compact' : 'work',
            briefing.configuration.model.name,
          )
          return { turn, gate, work: { kind: 'model', conversation: model.open(before, turn, briefing) } }
        })
      }
    }
  }

  #add(threadId: ThreadId, id: TurnId, kind: Turn['kind'], model = ''): Turn {
    const { store, feed } = this.#needs
    const nothingYet = { error: null, usage: NO_USAGE, receipt: null, undo: 'none', endedAt: null } as const
    const turn: Turn = { id, kind, model, status: 'running', startedAt: Date.now(), ...nothingYet }
    store.transaction(() => {
      if (store.threads.get(threadId).state === 'running') throw new Refusal(BUSY)
      store.turns.add(threadId, store.instances.claim(), turn)
      feed.thread(threadId, { type: 'turn/changed', turn })
      feed.updateThread(threadId, { state: 'running', updatedAt: turn.startedAt })
    })
    return turn
  }

  /** Runs the work and its checks. */
  async #perform(
    runtime: ThreadRuntime,
    work: Work,
    { place, checks, tools }: TurnContext,
    slot: Slot,
  ): Promise<Ending> {
    const { model, landings, autoCommit, setUpWorktree } = this.#needs
    switch (work.kind) {
      case 'model': {
        const { conversation } = work
        const ending = await model.run(runtime, conversation, {
          slot,
          context: tools,
          setUp: () => setUpWorktree(place, tools),
          verify: () => checks.afterAnswer(conversation.checksAnyway),
        })
        if (ending.status === 'completed') await autoCommit.commitIfVerified(place, checks, tools)
        return ending
      }
      case 'checks':
        if (work.afresh) checks.forgetRuns()
        await checks.judge(work.request)
        return COMPLETED
      case 'landing':
        await landings.run(work.order, checks)
        return COMPLETED
    }
  }

  /** Takes the last snapshot, and stores the turn's end with its receipt. */
  async #end(runtime: ThreadRuntime, turn: Turn, context: TurnContext | undefined, { signal, onEnd }: TurnControl) {
    const { store, recovery, receipts, verdicts, attended } = this.#needs
    const { id: threadId, parent } = runtime.thread
    // A copy, so that the thread does not hold on to the turn.
    runtime.protection = { paths: runtime.protection.paths }
    const closed = context?.changes.close()
    runtime.later(closed)
    // Where the store cannot be written, the turn gets its receipt as a crashed one does.
    const receipt =
      context && closed && turn.kind !== 'compact'
        ? receipts.compute(threadId, context.changes, closed, context.checks.marked).catch(() => null)
        : null
    // Stop does not wait for a snapshot.
    const late = signal.aborted
    const receipted = late ? null : await receipt
    runtime.cancelChecks = null
    onEnd()
    const unread = attended && !parent && !signal.aborted
    const ended = recovery.end(threadId, { ...turn, ...receipted, endedAt: Date.now() }, unread)
    if (late && receipt) {
      const saved = receipt.then((found) => receipts.save(threadId, { ...ended, ...found }))
      runtime.later(receipts.expect(turn.id, saved))
    } else if (ended.receipt) verdicts.catchUp(threadId)

    // Without a receipt, the record of git's state is left for whoever makes one.
    const release = async (): Promise<void> => {
      await receipts.pending.get(turn.id)
      if (turn.kind === 'compact' || store.turns.get(turn.id).receipt) await context?.changes.repositories.release()
    }
    runtime.later(release())
    return ended
  }
}
