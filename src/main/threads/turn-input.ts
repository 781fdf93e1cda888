import { Refusal } from '../../shared/errors.ts'
import type { QueuedId } from '../../shared/ids.ts'
import type { Params } from '../../shared/methods.ts'
import type { Turn, Thread } from '../../shared/threads.ts'
import type { Request } from '../evidence/verification.ts'
import type { ThreadRuntime } from './runtime.ts'

/** With `worktree`, a new thread moves to one first. `facts` are what the checks found, where the message is about that. */
export type NewMessage = { kind: 'message'; facts?: string } & Omit<Params<'turn/start'>, 'threadId'>

export type ModelInput = NewMessage | { kind: 'queued'; id: QueuedId } | { kind: 'continue' } | { kind: 'compact' }
type ChecksInput = { kind: 'checks' } & Pick<Params<'checks/run'>, 'what'> & Pick<Request, 'base' | 'anyway'>
export type LandingInput = { kind: 'landing' } & Omit<Params<'landing/start'>, 'threadId'>

/** What a turn is asked to do. The last two need no model. */
export type TurnInput = ModelInput | ChecksInput | LandingInput

/** The reason with which a turn's signal is aborted. */
export class Halt extends Error {
  readonly status: 'stopped' | 'interrupted'

  constructor(status: Halt['status']) {
    super(`The turn was ${status}.`)
    this.status = status
  }
}

export const BUSY = 'This thread is already running a turn. Wait for it, or stop it.'

export function refuseIfArchived({ archived }: Thread): void {
  if (archived) throw new Refusal('This thread is archived. Restore it first.')
}

/** How a thread steers its turn, and hears from it. */
export interface TurnControl {
  signal: AbortSignal
  /** The turn and its message are stored. A turn that throws before this has stored nothing. */
  onBegin: () => void
  /** Comes just before anyone hears of the turn's end. */
  onEnd: () => void
}

/** `turns/turns.ts`, which builds on what is in this folder. */
export type RunTurn = (runtime: ThreadRuntime, input: TurnInput, control: TurnControl) => Promise<Turn>
