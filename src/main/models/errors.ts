import { Refusal } from '../../shared/errors.ts'

/**
 * `unreachable`: no connection could be made. `history`: the server objects to an item that it was sent.
 * `invalid`: it objects to the request without saying that. `refused`: a policy, a missing model, and all else.
 */
export type ModelErrorKind =
  | 'overflow'
  | 'rate'
  | 'quota'
  | 'authentication'
  | 'transient'
  | 'unreachable'
  | 'history'
  | 'invalid'
  | 'refused'

export class ModelError extends Refusal {
  readonly kind: ModelErrorKind
  /** How long the server asks to be left alone. */
  readonly retryAfterMs: number | undefined
  /** The context length that an overflow revealed. */
  readonly windowTokens: number | undefined
  /** The server called it its own fault (5xx), whatever its words blame. */
  readonly mayPass: boolean

  constructor(
    kind: ModelErrorKind,
    message: string,
    details: { retryAfterMs?: number; windowTokens?: number; mayPass?: boolean } = {},
  ) {
    super(message)
    this.kind = kind
    this.mayPass = details.mayPass ?? false
    this.retryAfterMs = details.retryAfterMs
    this.windowTokens = details.windowTokens
  }
}
