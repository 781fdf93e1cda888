import type { ItemBody } from '../../shared/items.ts'
import type { Usage } from '../../shared/models.ts'
import type { TextPart } from '../models/model.ts'
import type { Exchange, Message, Output, RepairDegree, Setup, ToolCall } from '../store/history.ts'
import type { LiveItem, ToolResult } from '../tools/tool.ts'

/** A stored call that still needs its one result. */
export interface OpenCall {
  readonly call: ToolCall
  show: <Body extends ItemBody>(body: Body) => LiveItem<Body>
  answer(result: ToolResult): void
}

/** The next request's length: what the server has counted of it already, and the bytes that it has not. */
export interface Length {
  tokens: number
  bytes: number
}

/** Where the loop writes what happens, and reads back what the model has seen. */
export interface Transcript {
  /** What the next request holds. */
  readonly history: readonly Exchange[]
  readonly length: Length
  /** False when a summary would replace nothing. */
  readonly compactable: boolean
  /** The size of what a compaction would keep word for word. */
  readonly keptBytes: number
  /** The user has sent a message that the model has not had. */
  readonly steered: boolean
  /** Why the turn must pause, if it has spent its limit. */
  readonly overspent: string | null
  /** The thread, or one above it, has a spending limit. */
  readonly limited: boolean

  /** Adds those of the `context` messages that are news, and what the user sent meanwhile. */
  catchUp(context: (Setup | Message)[]): void
  /** Warrant's own word to the model. */
  notice(text: string): void
  show<Body extends ItemBody>(body: Body): LiveItem<Body>

  beginResponse(): void
  delta(part: TextPart, text: string): void
  output(output: Output): OpenCall | null
  /** The usage is null when the stream broke. */
  endResponse(usage: Usage | null, window: number | null): void

  /** Counts a request that is not a step. */
  spend(usage: Usage): void
  repair(drops: RepairDegree): void
  /** Starts the history afresh from a summary, and completes the item that shows it. */
  compact(summary: string, item: LiveItem): void
}
