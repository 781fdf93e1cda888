import type { Usage } from '../../shared/threads.ts'
import type { HistoryEntry, Output } from '../store/history.ts'
import type { ToolSpec } from '../tools/tool.ts'

export interface ModelRequest {
  instructions: string
  tools: readonly ToolSpec[]
  history: readonly HistoryEntry[]
  cacheKey: string
  /** The folder of the images that the history names. */
  images: string
}

export type TextPart = 'message' | 'reasoning'

export type ModelEvent =
  | { type: 'delta'; part: TextPart; text: string }
  | { type: 'output'; output: Output }
  /** `cutShort` is the server's reason when it ended the response early. */
  | { type: 'done'; usage: Usage; cutShort: string | null }

export interface Model {
  readonly name: string
  /** Ends with `done`, or throws a ModelError or the signal's reason. */
  stream(request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent>
}
