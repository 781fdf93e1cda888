import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  ServerToolUseBlock,
  TextBlock,
  WebSearchToolResultBlock,
} from '@anthropic-ai/sdk/resources/messages'
import * as z from 'zod'
import { jsonObjectIn } from '../../shared/json.ts'
import type { Output } from '../store/history.ts'
import { sourcesOf } from '../web/sources.ts'
import type { RawSearch } from './anthropic-messages.ts'
import type { WireEvent } from './exchange.ts'
import type { Tokens } from './prices.ts'

const SearchInput = z.object({ query: z.string() }).catch({ query: '' })

interface OpenBlock {
  block: ContentBlock
  json: string
}

function extend(open: OpenBlock, delta: RawContentBlockDelta): WireEvent | null {
  const { block } = open
  if (delta.type === 'input_json_delta') open.json += delta.partial_json
  if (delta.type === 'signature_delta' && block.type === 'thinking') block.signature = delta.signature
  if (delta.type === 'citations_delta' && block.type === 'text') (block.citations ??= []).push(delta.citation)
  if (delta.type === 'thinking_delta' && block.type === 'thinking') {
    block.thinking = (block.thinking ?? '') + delta.thinking
    return { type: 'delta', part: 'reasoning', text: delta.thinking }
  }
  if (delta.type === 'text_delta' && block.type === 'text') {
    block.text = (block.text ?? '') + delta.text
    return { type: 'delta', part: 'message', text: delta.text }
  }
  return null
}

function partOf({ block, json }: OpenBlock): Output['part'] | null {
  switch (block.type) {
    case 'thinking':
      return { type: 'reasoning', text: block.thinking ?? '' }
    case 'redacted_thinking':
      return { type: 'reasoning', text: '' }
    case 'tool_use': {
      const input = json || JSON.stringify(block.input ?? {})
      return { type: 'call', callId: block.id ?? '', name: block.name, input, freeform: false }
    }
    default:
      return null
  }
}

/** Counts are totals so far, and each may be missing. The API's `input_tokens` leaves out what touched the cache. */
function updated(before: Tokens | null, usage: Partial<MessageDeltaUsage> | undefined): Tokens | null {
  if (!usage) return before
  const fresh = usage.input_tokens ?? (before ? before.input - before.cached - before.written : 0)
  const cached = usage.cache_read_input_tokens ?? before?.cached ?? 0
  const written = usage.cache_creation_input_tokens ?? before?.written ?? 0
  return { input: fresh + cached + written, cached, written, output: usage.output_tokens ?? before?.output ?? 0 }
}

export interface Stop {
  reason: string | null
  tokens: Tokens | null
}

/** Cuts an assistant message into outputs. It takes several streams when the server pauses it. */
export class AnthropicAnswer {
  /** Every complete block, in the order that they came. */
  readonly blocks: ContentBlock[] = []
  /** Searches whose results have not come. One is an output only with its result, since neither is valid alone. */
  readonly pending: Map<string, ServerToolUseBlock>
  readonly #deferred: readonly ServerToolUseBlock[]
  /** A text with citations comes as a block for each cited phrase, so it ends only where something else begins. */
  readonly #cites: boolean
  readonly #texts: TextBlock[] = []

  /** `deferred` are the searches that the last response left for this one. */
  constructor(cites: boolean, deferred: readonly ServerToolUseBlock[]) {
    this.#cites = cites
    this.#deferred = deferred
    this.pending = new Map(deferred.map((use) => [use.id, use]))
  }

  /** `onStop` is called at the terminal event, after which the stream may stay open. */
  async *read(events: AsyncIterable<RawMessageStreamEvent>, onStop: (stop: Stop) => WireEvent[]) {
    const blocks = new Map<number, OpenBlock>()
    const stop: Stop = { reason: null, tokens: null }
    try {
      for await (const event of events) {
        switch (event.type) {
          case 'message_start':
            stop.tokens = updated(stop.tokens, event.message.usage)
            break
          case 'content_block_start':
            if (event.content_block.type !== 'text') yield* this.#endText()
            blocks.set(event.index, { block: event.content_block, json: '' })
            break
          case 'content_block_delta': {
            const open = blocks.get(event.index)
            const delta = open && extend(open, event.delta)
            if (delta) yield delta
            break
          }
          case 'content_block_stop': {
            const open = blocks.get(event.index)
            blocks.delete(event.index)
            if (open) yield* this.#close(open)
            break
          }
          case 'message_delta':
            stop.tokens = updated(stop.tokens, event.usage)
            stop.reason = event.delta.stop_reason ?? stop.reason
            break
          case 'message_stop':
            yield* this.#endText()
            yield* onStop(stop)
        }
      }
    } finally {
      // Where the stream broke between blocks, the text so far stays, as any complete item does.
      if (blocks.size === 0) yield* this.#endText()
    }
  }

  *#close(open: OpenBlock): Generator<WireEvent> {
    const { block } = open
    this.blocks.push(block)
    if (block.type === 'text') {
      this.#texts.push(block)
      if (!this.#cites) yield* this.#endText()
    } else if (block.type === 'server_tool_use') {
      block.input = jsonObjectIn(open.json) ?? block.input
      this.pending.set(block.id, block)
    } else if (block.type === 'web_search_tool_result') {
      yield* this.#endSearch(block)
    } else {
      const part = partOf(open)
      if (part) yield { type: 'output', raw: block, part }
    }
  }

  *#endSearch(result: WebSearchToolResultBlock): Generator<WireEvent> {
    const use = this.pending.get(result.tool_use_id)
    if (!use) return
    this.pending.delete(use.id)
    const raw: RawSearch = { use, result, deferred: this.#deferred.includes(use) }
    const sources = sourcesOf(Array.isArray(result.content) ? result.content : [])
    yield { type: 'output', raw, part: { type: 'search', text: SearchInput.parse(use.input).query, sources } }
  }

  *#endText(): Generator<WireEvent> {
    const texts = this.#texts.splice(0)
    const text = texts.map((block) => block.text ?? '').join('')
    const cited = texts.flatMap(({ citations }) => citations ?? [])
    const sources = sourcesOf(cited.filter((citation) => citation.type === 'web_search_result_location'))
    const part = { type: 'message', text, ...(sources.length > 0 && { sources }) } as const
    if (text) yield { type: 'output', raw: { texts }, part }
  }
}
