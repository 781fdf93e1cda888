import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import * as z from 'zod'
import { type OpenText, SCRIPTED_REASONING } from '../src/main/sample/response-stream.ts'
import { invalid, isJson, objectToToolNames } from './model-rules.ts'

const Part = z.looseObject({ type: z.enum(['text', 'image_url']), text: z.string().optional() })
const Call = z.looseObject({
  id: z.string().min(1).max(40),
  type: z.literal('function'),
  function: z.object({ name: z.string().regex(/^[\w-]{1,64}$/), arguments: z.string().refine(isJson, 'not JSON') }),
})
const Message = z.looseObject({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: z.union([z.string(), z.array(Part)]).nullish(),
  tool_calls: z.array(Call).min(1).optional(),
  tool_call_id: z.string().optional(),
  reasoning_details: z.array(z.looseObject({ signature: z.string().nullish() })).optional(),
})
type Message = z.infer<typeof Message>

export const ChatRequest = z.looseObject({
  model: z.string().min(1),
  stream: z.literal(true),
  stream_options: z.object({ include_usage: z.boolean() }).optional(),
  messages: z.array(Message).min(1),
  tools: z
    .array(z.object({ type: z.literal('function'), function: z.looseObject({ name: z.string() }) }))
    .min(1)
    .optional(),
})
export type ChatRequest = z.infer<typeof ChatRequest>

const textOf = ({ content }: Message): string =>
  typeof content === 'string' ? content : (content ?? []).flatMap(({ text }) => text ?? []).join('\n')

export function readChat({ messages, tools = [] }: ChatRequest) {
  return {
    tools: tools.map((tool) => tool.function.name),
    texts: messages.map((message) => ({ role: message.role, text: textOf(message) })),
  }
}

/** What OpenAI refuses, and what the stricter of the servers that copy its API do. */
export function* objectToChat(body: ChatRequest) {
  const { messages, tools } = body
  yield* objectToToolNames(readChat(body).tools)
  if (body.tool_choice && !tools) yield invalid("'tool_choice' is only allowed when 'tools' are specified.")
  if (messages.at(-1)?.role === 'assistant') yield invalid('The last message must come from the user or a tool.')
  const waiting = new Set<string>()
  const seen = new Set<string>()
  for (const [index, message] of messages.entries()) {
    const { role, content, tool_calls: calls = [], tool_call_id: answered = '' } = message
    const fault = (text: string) => invalid(`Invalid 'messages[${index}]': ${text}.`)
    if (role === 'system' && index > 0) yield fault('the system message must come first')
    if (role !== 'tool' && role === messages[index - 1]?.role) yield fault('roles must alternate')
    if (role !== 'tool' && !content?.length && calls.length === 0) yield fault('it is empty')
    if (role !== 'user' && Array.isArray(content)) yield fault('only the user may send parts')
    if (!textOf(message).isWellFormed()) yield fault('the text has a lone surrogate')
    if (message.reasoning_details?.some((each) => each.text && each.signature !== SCRIPTED_REASONING))
      yield fault('invalid signature in thinking block')
    if (role === 'tool' && !waiting.delete(answered)) yield fault("a tool message must answer one of 'tool_calls'")
    if (role !== 'tool' && waiting.size > 0) yield fault("each 'tool_call_id' must be answered first")
    for (const { id } of calls) {
      if (seen.has(id)) yield fault(`two calls have the id '${id}'`)
      seen.add(id)
      waiting.add(id)
    }
  }
  if (waiting.size > 0) yield invalid("An assistant message with 'tool_calls' must be followed by their results.")
}

/** Writes one response of Chat Completions, with the methods of ResponseStream. */
export class ChatStream {
  usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 }
  readonly #http: ServerResponse
  readonly #model: string
  readonly #reportsUsage: boolean
  #calls = 0
  #thoughts = 0

  constructor(http: ServerResponse, model: string, body: ChatRequest) {
    this.#http = http
    this.#model = model
    this.#reportsUsage = body.stream_options?.include_usage ?? false
  }

  get open(): boolean {
    return !this.#http.writableEnded && !this.#http.destroyed
  }

  start(): void {
    if (this.#http.headersSent) return
    this.#http.writeHead(200, { 'content-type': 'text/event-stream' })
    this.delta({ role: 'assistant', content: '' })
  }

  chunk(fields: object): void {
    if (!this.open) return
    this.start()
    const head = { id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 0, model: this.#model }
    this.#http.write(`data: ${JSON.stringify({ ...head, ...fields })}\n\n`)
  }

  delta(delta: object, reason: string | null = null): void {
    this.chunk({ choices: [{ index: 0, delta, finish_reason: reason }] })
  }

  message(): OpenText {
    return { write: (content) => this.delta({ content }), close() {} }
  }

  /** As a router streams it: the text in pieces, and then its signature. */
  reasoning(signature = SCRIPTED_REASONING): OpenText {
    const detail = { type: 'reasoning.text', index: this.#thoughts++ }
    return {
      write: (text) => this.delta({ reasoning: text, reasoning_details: [{ ...detail, text }] }),
      close: () => this.delta({ reasoning_details: [{ ...detail, signature }] }),
    }
  }

  call(name: string, args: object | string): void {
    const json = typeof args === 'string' ? args : JSON.stringify(args)
    const index = this.#calls++
    const id = `call_${randomUUID().slice(0, 8)}`
    this.delta({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] })
    for (const piece of [json.slice(0, 5), json.slice(5)])
      this.delta({ tool_calls: [{ index, function: { arguments: piece } }] })
  }

  callWithText(name: string, input: string): void {
    this.call(name, { input })
  }

  finish(status: 'completed' | 'failed' | 'incomplete', fields: object = {}): void {
    if (!this.open) return
    const { inputTokens, cachedInputTokens, outputTokens } = this.usage
    const usage = {
      prompt_tokens: inputTokens,
      prompt_tokens_details: { cached_tokens: cachedInputTokens },
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    }
    if (status === 'failed') this.chunk(fields)
    else {
      this.delta({}, status === 'incomplete' ? 'length' : this.#calls > 0 ? 'tool_calls' : 'stop')
      if (this.#reportsUsage) this.chunk({ choices: [], usage, ...fields })
    }
    this.#http.end('data: [DONE]\n\n')
  }
}
