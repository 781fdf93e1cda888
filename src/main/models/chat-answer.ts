import type { ChatCompletionChunk } from 'openai/resources/chat/completions'
import type { CompletionUsage } from 'openai/resources/completions'
import { jsonObjectIn } from '../../shared/json.ts'
import type { Output } from '../store/history.ts'
import { Extras, mergeExtras, type ChatRaw } from './chat-extras.ts'
import { complaint } from './complaints.ts'
import type { WireEvent } from './exchange.ts'
import type { TextPart } from './model.ts'
import type { Tokens } from './prices.ts'
import type { Server } from './providers.ts'

const CUT_SHORT = ['length', 'content_filter']

type Delta = ChatCompletionChunk.Choice.Delta

interface OpenCall {
  index: number | undefined
  id: string
  name: string
  input: string
  extras: Extras
}

/** Cuts one streamed assistant message into outputs. The format marks no ends: an item ends where another begins. */
class ChatAnswer {
  #text: { part: TextPart; text: string } | undefined
  /** White space that may turn out to be all that stands before a call. */
  #blank = ''
  readonly #calls: OpenCall[] = []
  /** They go with the next output, since a signature can come after the text that it signs. */
  #extras: Extras = {};

  *add(delta: Delta): Generator<WireEvent> {
    const extras = Extras.parse(delta)
    const thought = extras.reasoning_content || extras.reasoning
    if (thought) yield* this.#write('reasoning', thought)
    this.#extras = mergeExtras(this.#extras, extras)

    const words = this.#blank + (delta.content || delta.refusal || '')
    const shown = this.#text?.part === 'message' ? words : words.trim()
    this.#blank = shown ? '' : words
    if (shown) yield* this.#write('message', words)

    for (const piece of delta.tool_calls ?? []) yield* this.#extendCall(piece)
  }

  *finish(): Generator<WireEvent> {
    for (const call of this.#calls.splice(0)) yield this.#callOutput(call)
    yield* this.#endText()
  }

  *#write(part: TextPart, text: string): Generator<WireEvent> {
    if (this.#text?.part !== part) {
      yield* this.#endText()
      yield* this.#endWholeCalls()
    }
    this.#text = { part, text: (this.#text?.text ?? '') + text }
    yield { type: 'delta', part, text }
  }

  *#extendCall(piece: ChatCompletionChunk.Choice.Delta.ToolCall): Generator<WireEvent> {
    const { name, arguments: input } = piece.function ?? {}
    const index = piece.index ?? undefined
    // Some servers send no index, and some give every call the same index or the same id.
    let call = this.#calls.findLast(
      (open) => (index === undefined || open.index === index) && (!piece.id || !open.id || open.id === piece.id),
    )
    if (!call || (name && input?.startsWith('{') && jsonObjectIn(call.input))) {
      if (!name && !piece.id) return
      yield* this.#endText()
      yield* this.#endWholeCalls()
      call = { index, id: '', name: '', input: '', extras: {} }
      this.#calls.push(call)
    }
    call.id ||= piece.id ?? ''
    call.name ||= name ?? ''
    call.input += input ?? ''
    call.extras = mergeExtras(call.extras, Extras.parse(piece))
  }

  /** Calls may be interleaved, so one whose arguments are not whole yet stays open. */
  *#endWholeCalls(): Generator<WireEvent> {
    for (let call = this.#calls[0]; call && jsonObjectIn(call.input); call = this.#calls[0]) {
      this.#calls.shift()
      yield this.#callOutput(call)
    }
  }

  *#endText(): Generator<WireEvent> {
    const open = this.#text
    this.#text = undefined
    if (open) yield this.#output({ type: open.part, text: open.text })
  }

  #callOutput({ id, name, input, extras }: OpenCall): WireEvent {
    return this.#output({ type: 'call', callId: id, name, input: input || '{}', freeform: false }, extras)
  }

  #output(part: Output['part'], call?: Extras): WireEvent {
    const raw: ChatRaw = { message: this.#extras, call }
    this.#extras = {}
    return { type: 'output', raw, part }
  }
}

function tokensOf({ prompt_tokens: input, prompt_tokens_details: details, ...usage }: CompletionUsage): Tokens {
  return {
    input,
    cached: details?.cached_tokens ?? 0,
    written: details?.cache_write_tokens ?? 0,
    // Some servers count reasoning only in the total.
    output: Math.max(usage.completion_tokens, usage.total_tokens - input || 0),
  }
}

export async function* readChat(chunks: AsyncIterable<ChatCompletionChunk>, server: Server): AsyncGenerator<WireEvent> {
  const answer = new ChatAnswer()
  let tokens: Tokens | null = null
  let reason: string | undefined
  for await (const { choices, usage } of chunks) {
    const choice = choices?.[0]
    if (usage) tokens = tokensOf(usage)
    if (choice?.delta) yield* answer.add(choice.delta)
    reason = choice?.finish_reason || reason
    if (reason === 'error') throw complaint('', server)
    // Calls count whatever the reason says, and a closing chunk of usage is an end too.
    if (!reason && (choice || !usage)) continue
    yield* answer.finish()
    yield { type: 'done', tokens, cutShort: CUT_SHORT.find((each) => each === reason) ?? null }
  }
}
