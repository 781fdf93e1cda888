import type { ItemBody } from '../../shared/items.ts'
import type { Usage } from '../../shared/threads.ts'
import type { TextPart } from '../models/model.ts'
import type { HistoryEntry, Message, Output, ToolCall } from '../store/history.ts'
import type { LiveItem, ToolResult } from '../tools/tool.ts'

/** A stored call that still needs its one result. */
export interface OpenCall {
  readonly call: ToolCall
  show: <Body extends ItemBody>(body: Body) => LiveItem<Body>
  answer(result: ToolResult): void
}

/** Where the loop writes what happens, and reads back what the model has seen. */
export interface Transcript {
  /** Adds those of the `context` messages that are news, and returns the history for the next request. */
  beginStep(context: Message[]): readonly HistoryEntry[]
  delta(part: TextPart, text: string): void
  output(output: Output): OpenCall | null
  /** The usage is null when the stream broke. */
  endResponse(usage: Usage | null): void
}
