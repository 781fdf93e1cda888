import * as z from 'zod'
import type { Output } from '../store/history.ts'
import { CallPiece, ChatCalls, type ChatCall } from './chat-calls.ts'
import { Extras, mergeExtras, type ChatRaw } from './chat-extras.ts'
import { complaint } from './complaints.ts'
import type { Answer, StreamEnd } from './event-stream.ts'
import type { WireEvent } from './exchange.ts'
import type { Ending, TextPart } from './model.ts'
import { costIn, type Tokens } from './prices.ts'
import type { Server } from './providers.ts'
import { opensWithThought } from './thought-tags.ts'

/** A reason proves little here: some servers give one after each call, or with every chunk. */
const LINGER_MS = 5000

const GARBLED_CALL = /malformed|unexpected_tool/i
const CALLED = /^(tool_calls?|tool_use|function_call)$/i
const CUT_SHORT = /length|max_tokens|context_window|content_filter|safety|recitation|prohibited|blocklist|sensitive/i
const FAILED = /error|abort|insufficient_system_resource/i

const text = z.string().catch('')
const count = z.number().catch(0)
const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.nullish().catch(null)

const Words = z.union([
  z.string(),
  z.array(z.object({ text })).transform((parts) => parts.map((part) => part.text).join('')),
])
const Part = z.object({ type: text, text, refusal: text, thinking: maybe(Words) })
const Delta = Extras.extend({
  content: maybe(z.union([z.string(), z.array(Part)])),
  refusal: maybe(z.string()),
  thinking: maybe(z.string()),
  reasoning_text: maybe(z.string()),
  // A call may come without a list, or beside a null.
  tool_calls: maybe(z.preprocess((given) => (given ? [given].flat().filter(Boolean) : null), z.array(CallPiece))),
  function_call: maybe(z.looseObject({})),
})
type Delta = z.infer<typeof Delta>

const Usage = z.looseObject({
  prompt_tokens: z.number(),
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: maybe(z.object({ cached_tokens: count, cache_write_tokens: count })),
})
const Choice = z.object({
  index: count,
  delta: maybe(Delta),
  message: maybe(Delta),
  finish_reason: maybe(z.string()),
  /** What the server behind a router said. */
  native_finish_reason: maybe(z.string()),
  error: z.unknown().optional(),
})
const Chunk = z.object({ choices: z.array(Choice).catch([]), usage: maybe(Usage) })

function tokensOf(usage: z.infer<typeof Usage>): Tokens {
  return {
    input: usage.prompt_tokens,
    cached: usage.prompt_tokens_details?.cached_tokens ?? 0,
    written: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    // Some servers count reasoning only in the total.
    output: Math.max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens),
    dollars: costIn(usage),
  }
}

/** A server may send the same reasoning under several names. */
function textsIn(delta: Delta): [TextPart, string][] {
  const { content, reasoning_details: details } = delta
  const named = delta.reasoning_content || delta.reasoning || delta.reasoning_text || delta.thinking
  const thought = named || details?.map((detail) => detail.text ?? detail.summary ?? '').join('')
  const said: [TextPart, string][] = Array.isArray(content)
    ? content.map((part) => [
        /think|reason/.test(part.type) ? 'reasoning' : 'message',
        part.thinking || part.text || part.refusal,
      ])
    : [['message', content || delta.refusal || '']]
  return [['reasoning', thought ?? ''], ...said]
}

/** Cuts one streamed assistant message into outputs. The format marks no ends: an item ends where another begins. */
export class ChatAnswer implements Answer {
  readonly #server: Server
  readonly #calls = new ChatCalls()
  #text: { part: TextPart; text: string } | undefined
  /** White space that may turn out to be all that stands before a call. */
  #blank = ''
  /** They go with the next output, since a signature can come after the text that it signs. */
  #extras: Extras = {}
  /** The whole message, which some servers send in place of its deltas and some beside them. */
  readonly #messages = new Map<number, Delta>()
  readonly #seen = new Set<TextPart | 'call'>()
  #tokens: Tokens | null = null
  #reason = ''
  #over = false
  #gaveCall = false

  constructor(server: Server) {
    this.#server = server
  }

  get lingerMs(): number | null {
    return this.#over && (CUT_SHORT.test(this.#reason) || !this.#calls.halfWritten) ? LINGER_MS : null
  }

  *add(event: unknown): Generator<WireEvent> {
    const { choices, usage } = Chunk.parse(event)
    if (usage) this.#tokens = tokensOf(usage)
    // Only one is asked for, but some gateways put the text and the calls in a choice each.
    for (const choice of choices) yield* this.#addChoice(choice)
    // A closing chunk of usage is an end too.
    if (usage && choices.length === 0 && this.#seen.size > 0) this.#over = true
  }

  *#addChoice(choice: z.infer<typeof Choice>): Generator<WireEvent> {
    const { delta, message, finish_reason: reason, native_finish_reason: native, error } = choice
    if (message) this.#messages.set(choice.index, message)
    if (delta) yield* this.#take(delta)
    if (reason && !GARBLED_CALL.test(this.#reason) && !CUT_SHORT.test(this.#reason))
      this.#reason = native && GARBLED_CALL.test(native) ? native : reason
    this.#over ||= Boolean(reason)
    if (GARBLED_CALL.test(this.#reason) || !(error || FAILED.test(this.#reason))) return
    this.#over = false
    throw complaint(error ?? `the response ended with "${this.#reason}"`, this.#server)
  }

  *finish(end: StreamEnd): Generator<WireEvent> {
    if (end === 'broken') return
    const over = this.#over
    for (const message of this.#messages.values()) yield* this.#takeMissing(message)
    const marked = end === 'marked' && this.#seen.size > 0 && !this.#calls.halfWritten
    // Calls count whatever the reason says, and without one.
    if (!over && !marked && (this.#text || !this.#calls.whole)) return
    yield* this.#endCalls(this.#calls.takeAll())
    yield* this.#endText()
    const lost = GARBLED_CALL.test(this.#reason) || (CALLED.test(this.#reason) && !this.#gaveCall)
    const ending: Ending = {
      cutShort: CUT_SHORT.test(this.#reason) ? this.#reason : null,
      ...(lost && { unfinished: 'lost call' }),
    }
    yield { type: 'done', tokens: this.#tokens, ...ending }
  }

  *#takeMissing(message: Delta): Generator<WireEvent> {
    const texts = textsIn(message).filter(([part]) => !this.#seen.has(part))
    // As one of several in a list, each is a call of its own.
    const calls = message.tool_calls?.map((call, index) => ({ ...call, index: call.index ?? index }))
    const streamed = this.#seen.size > 0
    yield* this.#take({ ...message, tool_calls: calls }, texts, streamed ? {} : message)
  }

  *#take(delta: Delta, texts = textsIn(delta), extras: Extras = delta): Generator<WireEvent> {
    // Reasoning ends the item before it, and a message ends the reasoning: the extras go between the two.
    for (const [part, words] of texts) if (part === 'reasoning' && words) yield* this.#write(part, words)
    this.#extras = mergeExtras(this.#extras, extras)

    const words = texts.reduce((all, [part, more]) => (part === 'message' ? all + more : all), this.#blank)
    const shown = this.#text?.part === 'message' ? words : words.trim()
    this.#blank = shown ? '' : words
    if (shown) yield* this.#write('message', words)

    const legacy = delta.function_call ? [CallPiece.parse({ function: delta.function_call })] : []
    for (const piece of delta.tool_calls?.length ? delta.tool_calls : legacy) {
      if (!this.#calls.add(piece)) continue
      this.#seen.add('call')
      this.#over = false
      yield* this.#endText()
      yield* this.#endCalls(this.#calls.takeWhole({ butLast: true }))
    }
  }

  *#write(part: TextPart, words: string): Generator<WireEvent> {
    if (this.#text?.part !== part) {
      yield* this.#endText()
      yield* this.#endCalls(this.#calls.takeWhole())
    }
    this.#seen.add(part)
    this.#over = false
    this.#text = { part, text: (this.#text?.text ?? '') + words }
    yield { type: 'delta', part, text: words }
  }

  *#endCalls(calls: Iterable<ChatCall>): Generator<WireEvent> {
    for (const { id, name, input, extras } of calls) {
      this.#gaveCall = true
      yield this.#output({ type: 'call', callId: id, name, input, freeform: false }, { call: extras })
    }
  }

  *#endText(): Generator<WireEvent> {
    const open = this.#text
    this.#text = undefined
    if (!open) return
    const tagged = open.part === 'message' && opensWithThought(open.text)
    yield this.#output({ type: open.part, text: open.text }, tagged ? { content: open.text } : {})
  }

  #output(part: Output['part'], more: Omit<ChatRaw, 'message'>): WireEvent {
    const raw: ChatRaw = { message: this.#extras, ...more }
    this.#extras = {}
    return { type: 'output', raw, part }
  }
}
