import pLimit from 'p-limit'
import { Refusal, messageOf } from '../../shared/errors.ts'
import { type ThreadId, TurnId, newId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import { type Ending, COMPLETED } from '../agent/agent.ts'
import type { Request } from '../evidence/verification.ts'
import type { Store } from '../store/store.ts'
import type { Receipts } from '../threads/receipts.ts'
import type { Recovery } from '../threads/recovery.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import { type LandingInput, type TurnControl, BUSY, type TurnInput, Halt } from '../threads/turn-input.ts'
import type { AutoCommit } from './auto-commit.ts'
import type { TurnContexts, TurnContext } from './context.ts'
import type { LandingTurns } from './landing.ts'
import type { ModelTurns, Conversation } from './model-turn.ts'
import type { SetUp } from './set-up.ts'
import { type Slot, slotAmong } from './slots.ts'

/** What a turn does, once it is stored. */
type Work =
  | { kind: 'model'; conversation: Conversation }
  | { kind: 'checks'; request: Request; afresh: boolean }
  | LandingInput

type Begun = { turn: Turn; work: Work }

/** One turn, from its message to its receipt. */
export function createTurns(
  store: Store,
  setUp: SetUp,
  contexts: TurnContexts,
  model: ModelTurns,
  landings: LandingTurns,
  autoCommit: AutoCommit,
  receipts: Receipts,
  recovery: Recovery,
  attended: boolean,
) {
  const slots = pLimit(limits.runningTurns)

  async function run(runtime: ThreadRuntime, input: TurnInput, control: TurnControl): Promise<Turn> {
    const { signal } = control
    const id = newId(TurnId)
    const gate = runtime.gateFor(id, signal)
    const { turn, work } = await begin(runtime, id, input, gate)
    control.onBegin()

    const conversation = work.kind === 'model' ? work.conversation : null
    const slot = slotAmong(slots, signal, (waiting) => store.threads.update(runtime.id, { waiting }))
    let auditGit: (() => Promise<void>) | undefined
    let context: TurnContext | undefined
    let ending: Pick<Turn, 'status' | 'error'>
    try {
      await slot.take()
      auditGit = runtime.beginTurn(id)
      context = contexts.open(runtime, id, gate, signal, conversation?.checks ?? [])
      runtime.protection = context.changes.protection
      if (turn.kind !== 'compact') await setUp.prepareWorktree(context)
      if (turn.kind === 'work' && gate.mode !== 'full-access') runtime.commands.warmUp(runtime.root)
      ending = await perform(runtime, work, context, slot)
    } catch (error) {
      const reason: unknown = signal.aborted ? signal.reason : error
      ending =
        reason instanceof Halt ? { status: reason.status, error: null } : { status: 'failed', error: messageOf(reason) }
    }
    slot.leave()

    const usage = conversation?.recorder.usage() ?? turn.usage
    const ended = await end(runtime, { ...turn, usage, ...ending }, context, control)
    runtime.later(auditGit?.())
    return ended
  }

  /** Stores the turn and its message, or throws and stores nothing. */
  async function begin(runtime: ThreadRuntime, id: TurnId, input: TurnInput, gate: Gate): Promise<Begun> {
    const said = input.kind === 'message' ? await setUp.accept(runtime, input) : null
    await setUp.readyFolder(runtime.thread)
    switch (input.kind) {
      case 'checks': {
        const { what, base, anyway } = input
        const earlier = what === 'compare' && store.turns.latest(runtime.id)?.receipt?.proof?.subject
        const subject = what === 'uncommitted' ? what : earlier || 'thread'
        const request: Request = { subject, base, anyway, asked: true }
        return { turn: add(runtime.id, id, 'checks'), work: { kind: 'checks', request, afresh: what !== 'compare' } }
      }
      case 'landing':
        landings.check(runtime.id, input)
        return { turn: add(runtime.id, id, 'landing'), work: input }
      case 'message':
      case 'queued':
      case 'continue':
      case 'compact': {
        const briefing = await model.brief(runtime, input, gate)
        return store.transaction(() => {
          const before = runtime.thread
          const turn = add(runtime.id, id, input.kind === 'compact' ? 'compact' : 'work', briefing.model.name)
          const message = input.kind === 'queued' ? store.queue.take(input.id) : said
          const conversation = model.open(runtime, before, turn, message, briefing)
          return { turn, work: { kind: 'model', conversation } }
        })
      }
    }
  }

  function add(threadId: ThreadId, id: TurnId, kind: Turn['kind'], modelName = ''): Turn {
    const nothingYet = {
      error: null,
      remedy: null,
      usage: NO_USAGE,
      receipt: null,
      undo: 'none',
      endedAt: null,
    } as const
    const turn: Turn = { id, kind, model: modelName, status: 'running', startedAt: Date.now(), ...nothingYet }
    store.transaction(() => {
      if (store.threads.get(threadId).state === 'running') throw new Refusal(BUSY)
      store.turns.add(threadId, turn)
      store.feed.thread(threadId, { type: 'turn/changed', turn })
      store.threads.update(threadId, { state: 'running', updatedAt: turn.startedAt })
    })
    return turn
  }

  /** Runs the work and its checks. */
  async function perform(runtime: ThreadRuntime, work: Work, context: TurnContext, slot: Slot): Promise<Ending> {
    switch (work.kind) {
      case 'model': {
        const ending = await model.run(runtime, work.conversation, context, slot)
        if (ending.status === 'completed') await autoCommit.commitIfVerified(runtime, context)
        return ending
      }
      case 'checks':
        if (work.afresh) context.checks.forgetRuns()
        await context.checks.judge(work.request)
        return COMPLETED
      case 'landing':
        await landings.run(work, context.checks)
        return COMPLETED
    }
  }

  /** Takes the last snapshot, and stores the turn's end with its receipt. */
  async function end(runtime: ThreadRuntime, turn: Turn, context: TurnContext | undefined, control: TurnControl) {
    const { id: threadId, parent } = runtime.thread
    const { signal, onEnd } = control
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
    }

    // Without a receipt, the record of git's state is left for whoever makes one.
    async function release(): Promise<void> {
      await receipts.pending.get(turn.id)
      if (turn.kind === 'compact' || store.turns.get(turn.id).receipt) await context?.changes.repositories.release()
    }
    runtime.later(release())
    return ended
  }

  return { run }
}
