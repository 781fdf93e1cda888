import type {
  ContentBlock,
  Message,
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
import { areWhole, argumentsFrom, asText } from './call-arguments.ts'
import type { Answer, StreamEnd } from './event-stream.ts'
import type { WireEvent } from './exchange.ts'
import { costIn, type Tokens } from './prices.ts'

/** Some gateways give a reason after each call, and take their time over the next. */
const LINGER_MS = { afterStop: 1000, afterReason: 5000 }

const Event = z.custom<RawMessageStreamEvent | Message>()
const SearchInput = z.object({ query: z.string() }).catch({ query: '' })

interface OpenBlock {
  index: number | undefined
  block: ContentBlock
  json: string[]
}

/** The kind of block that a delta belongs to. */
const OWNERS: Record<RawContentBlockDelta['type'], RegExp> = {
  input_json_delta: /tool_use$/,
  signature_delta: /^thinking$/,
  thinking_delta: /^thinking$/,
  citations_delta: /^text$/,
  text_delta: /^text$/,
}

/** For deltas whose block never began. Arguments then make a call that names no tool, and the model hears so. */
function blockFor({ type }: RawContentBlockDelta): ContentBlock | null {
  if (type === 'text_delta') return { type: 'text', text: '', citations: null }
  if (type === 'thinking_delta') return { type: 'thinking', thinking: '', signature: '' }
  return type === 'input_json_delta'
    ? { type: 'tool_use', id: '', name: '', input: {}, caller: { type: 'direct' } }
    : null
}

/** Some servers put the arguments in the block's beginning, instead of its deltas or as well. */
function inputOf({ block, json }: OpenBlock): string {
  const opening = 'input' in block ? argumentsFrom([asText(block.input)]) : ''
  return argumentsFrom(json) || (areWhole(opening) ? opening : '')
}

function extend(open: OpenBlock, delta: RawContentBlockDelta): WireEvent | null {
  const { block } = open
  if (delta.type === 'input_json_delta') open.json.push(asText(delta.partial_json))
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

function partOf(open: OpenBlock): Output['part'] | null {
  const { block } = open
  switch (block.type) {
    case 'thinking':
      return { type: 'reasoning', text: block.thinking ?? '' }
    case 'redacted_thinking':
      return { type: 'reasoning', text: '' }
    case 'tool_use':
      return { type: 'call', callId: block.id ?? '', name: block.name ?? '', input: inputOf(open), freeform: false }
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
  const output = usage.output_tokens ?? before?.output ?? 0
  return { input: fresh + cached + written, cached, written, output, dollars: costIn(usage) ?? before?.dollars }
}

export interface Stop {
  reason: string | null
  /** Of a refusal. */
  explanation?: string | undefined
  tokens: Tokens | null
}

/** Cuts an assistant message into outputs. It takes several streams when the server pauses it. */
export class AnthropicAnswer implements Answer {
  /** Every complete block, in the order that they came. */
  readonly blocks: ContentBlock[] = []
  /** Searches whose results have not come. One is an output only with its result, since neither is valid alone. */
  readonly pending: Map<string, ServerToolUseBlock>
  readonly #deferred: readonly ServerToolUseBlock[]
  /** A text with citations comes as a block for each cited phrase, so it ends only where something else begins. */
  readonly #cites: boolean
  readonly #texts: TextBlock[] = []
  readonly #onStop: (stop: Stop) => WireEvent[]
  #open: OpenBlock[] = []
  /** The indexes of the calls that have ended. Their arguments may come once more. */
  #ended = new Set<number | undefined>()
  #stop: Stop = { reason: null, tokens: null }
  #stopped = false

  /** `deferred` are the searches that the last response left for this one. `onStop` hears each stream's end. */
  constructor(cites: boolean, deferred: readonly ServerToolUseBlock[], onStop: (stop: Stop) => WireEvent[]) {
    this.#onStop = onStop
    this.#cites = cites
    this.#deferred = deferred
    this.pending = new Map(deferred.map((use) => [use.id, use]))
  }

  get lingerMs(): number | null {
    return this.#stopped ? LINGER_MS.afterStop : this.#stop.reason ? LINGER_MS.afterReason : null
  }

  *add(given: unknown): Generator<WireEvent> {
    const event = Event.parse(given)
    switch (event.type) {
      case 'message':
      case 'message_start': {
        const message = event.type === 'message' ? event : event.message
        this.#stopped = event.type === 'message'
        for (const block of message?.content ?? []) yield* this.#begin(block, undefined)
        return this.#note(message, message?.usage)
      }
      case 'content_block_start':
        return yield* this.#begin(event.content_block, event.index)
      case 'content_block_delta':
        return yield* this.#extend(event.delta, event.index)
      case 'content_block_stop': {
        const open = this.#open.findLast(({ index }) => index === event.index)
        if (open) yield* this.#closeUpTo(open)
        return
      }
      case 'message_delta':
        return this.#note(event.delta, event.usage)
      case 'message_stop':
        this.#stopped = true
    }
  }

  *finish(end: StreamEnd): Generator<WireEvent> {
    const stop = this.#stop
    const whole = this.lingerMs !== null || (end === 'marked' && this.blocks.length > 0 && this.#open.length === 0)
    if (whole) for (const open of this.#open) yield* this.#close(open)
    // Where the stream broke between blocks, the text so far stays, as any complete item does.
    if (this.#open.length === 0) yield* this.#endText()
    this.#stop = { reason: null, tokens: null }
    this.#stopped = false
    this.#ended = new Set()
    if (whole) yield* this.#onStop(stop)
  }

  #note(
    said: Partial<Pick<Message, 'stop_reason' | 'stop_details'>> | undefined,
    usage: Partial<MessageDeltaUsage> | undefined,
  ): void {
    const { reason, explanation, tokens } = this.#stop
    this.#stop = {
      reason: said?.stop_reason || reason,
      explanation: said?.stop_details?.explanation ?? said?.stop_details?.category ?? explanation,
      tokens: updated(tokens, usage),
    }
  }

  *#begin(block: ContentBlock, index: number | undefined): Generator<WireEvent> {
    const last = this.#open.at(-1)
    const again = last && index !== undefined && last.index === index && last.block.type === block.type
    if (again && (!('id' in block) || ('id' in last.block && last.block.id === block.id && !areWhole(inputOf(last)))))
      return
    // A block's end may never come. Calls may be interleaved, so one whose arguments are not whole stays open.
    for (const open of this.#open) {
      if ('input' in open.block && !areWhole(inputOf(open))) break
      yield* this.#close(open)
    }
    if (block.type !== 'text') yield* this.#endText()
    this.#ended.delete(index)
    this.#open.push({ index, block, json: [] })
  }

  *#extend(delta: RawContentBlockDelta, index: number): Generator<WireEvent> {
    const alike = this.#open.filter(({ block }) => OWNERS[delta.type]?.test(block.type))
    const exact = alike.findLast((each) => each.index === index)
    if (!exact && delta.type === 'input_json_delta' && (this.#ended.has(index) || !delta.partial_json)) return
    let open = exact ?? alike.at(-1)
    if (!open) {
      const block = blockFor(delta)
      if (block) yield* this.#begin(block, index)
      open = this.#open.find((each) => each.block === block)
    }
    const shown = open && extend(open, delta)
    if (shown) yield shown
  }

  /** Some gateways end a call before its arguments come, so one without them stays open, and holds up what follows. */
  *#closeUpTo(last: OpenBlock): Generator<WireEvent> {
    const upTo = this.#open.slice(0, this.#open.indexOf(last) + 1)
    if (upTo.some((open) => open.block.type === 'tool_use' && !areWhole(inputOf(open)))) return
    for (const open of upTo) yield* this.#close(open)
  }

  *#close(open: OpenBlock): Generator<WireEvent> {
    const { block } = open
    this.#open = this.#open.filter((each) => each !== open)
    if ('input' in block) this.#ended.add(open.index)
    if (block.type !== 'text') yield* this.#endText()
    this.blocks.push(block)
    if (block.type === 'text') {
      this.#texts.push(block)
      if (!this.#cites) yield* this.#endText()
    } else if (block.type === 'server_tool_use') {
      block.input = jsonObjectIn(inputOf(open)) ?? block.input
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
