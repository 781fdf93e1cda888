import { Refusal } from '../../shared/errors.ts'
import type { Remedy, Usage } from '../../shared/models.ts'
import type { Exchange, Output } from '../store/history.ts'
import type { ToolSpec } from '../tools/tool.ts'

export interface ModelRequest {
  instructions: string
  /** With none, the model is to answer in words. */
  tools: readonly ToolSpec[]
  /** An entry is the same object from one request to the next. Results follow their whole response, in call order. */
  history: readonly Exchange[]
  cacheKey: string
  /** The folder of the images that the history names. */
  images: string
  /** Offer the provider's own web search. Only for a model that `searches`. */
  webSearch?: boolean
  /** A JSON Schema that the final answer must fit. */
  outputSchema?: Record<string, unknown> | undefined
}

export type TextPart = 'message' | 'reasoning'

/** How a response ended. */
export interface Ending {
  /** The server's reason when it ended the response early. */
  cutShort: string | null
  /** Set when that was for a policy. Empty if the server did not explain. */
  refusal?: string
  /** The turn is not over: the model asks to go on, a call did not arrive, or one is in the text. */
  unfinished?: 'goes on' | 'lost call' | 'written call'
}

export type ModelEvent =
  | { type: 'delta'; part: TextPart; text: string }
  /** As soon as the item is complete. */
  | { type: 'output'; output: Output }
  | ({ type: 'done'; usage: Usage } & Ending)

export interface ContextWindow {
  /** How long a request may be. Null when it is unknown. */
  tokens: number | null
  /** The server drops part of a prompt that is too long, instead of refusing it. */
  truncates: boolean
  /** A sentence on how the user gets a larger one. */
  howToRaise: string
}

export interface Model {
  readonly name: string
  /** Equal for models that count tokens alike and take back each other's raw items. */
  readonly origin: string
  /** Equal for models that are reached at one address, and so share its rate limits. */
  readonly server: string
  /** Its provider has a web search of its own. */
  readonly searches: boolean
  readonly maxRetries: number
  /** Asked before each request, so it remembers its answer. Throws as `stream` does if it must know and cannot. */
  window(signal: AbortSignal): Promise<ContextWindow>
  /** Whether the cost of its responses will be known. Throws as `window` does. */
  priced(signal: AbortSignal): Promise<boolean>
  /** Ends with `done`, or throws a ModelError or the signal's reason. It gives up on silence, and repeats no request. */
  stream(request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent>
}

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
  retryAfterMs: number | undefined
  /** The context length that an overflow revealed. */
  windowTokens: number | undefined
  /** The server called it its own fault (5xx), whatever its words blame. */
  mayPass = false
  /** The part of the request that the server named. */
  param: string | undefined
  remedy: Remedy | undefined

  constructor(kind: ModelErrorKind, message: string) {
    super(message)
    this.kind = kind
  }
}
