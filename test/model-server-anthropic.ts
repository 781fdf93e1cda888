import { hash, randomUUID } from 'node:crypto'
import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import * as z from 'zod'
import type { OpenText } from '../src/main/sample/response-stream.ts'
import type { Source as Page } from '../src/shared/items.ts'
import { invalid, objectToToolNames } from './model-rules.ts'

const id = z.string().regex(/^[\w-]+$/)
const cache_control = z.object({ type: z.literal('ephemeral') }).optional()
const citations = z.array(z.looseObject({ encrypted_index: z.string() })).optional()
const Text = z.strictObject({ type: z.literal('text'), text: z.string().regex(/\S/), citations, cache_control })
const Source = z.object({ type: z.literal('base64'), media_type: z.string(), data: z.base64() })
const Block = z.discriminatedUnion('type', [
  Text,
  z.strictObject({ type: z.literal('image'), source: Source, cache_control }),
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
  z.strictObject({ type: z.literal('tool_use'), id, name: id, input: z.looseObject({}), cache_control }),
  z.strictObject({ type: z.literal('tool_result'), tool_use_id: id, content: z.string(), cache_control }),
  z.strictObject({ type: z.literal('server_tool_use'), id, name: id, input: z.object({ query: z.string() }) }),
  z.strictObject({
    type: z.literal('web_search_tool_result'),
    tool_use_id: id,
    content: z.array(z.looseObject({ encrypted_content: z.string() })),
  }),
])
type Block = z.infer<typeof Block>

export const MessagesRequest = z.looseObject({
  model: z.string().min(1),
  max_tokens: z.int().positive(),
  stream: z.literal(true),
  system: z.array(Text).optional(),
  thinking: z.looseObject({ block_binding: z.object({ prefix_mismatch_behavior: z.string() }).optional() }).optional(),
  messages: z.array(z.strictObject({ role: z.enum(['user', 'assistant']), content: z.array(Block).min(1) })).min(1),
  tools: z
    .array(
      z.union([
        z.looseObject({ name: z.string(), input_schema: z.looseObject({ type: z.literal('object') }) }),
        z.strictObject({ type: z.literal('web_search_20250305'), name: z.literal('web_search') }),
      ]),
    )
    .optional(),
})
export type MessagesRequest = z.infer<typeof MessagesRequest>

const textOf = (block: Block): string =>
  block.type === 'text' ? block.text : block.type === 'tool_result' ? block.content : ''

export function readMessages({ system = [], messages, tools = [] }: MessagesRequest) {
  return {
    tools: tools.map(({ name }) => name),
    texts: [{ role: 'system', content: system }, ...messages].flatMap(({ role, content }) =>
      content.map((block) => ({ role: block.type === 'tool_result' ? 'tool' : role, text: textOf(block) })),
    ),
  }
}

const withoutMarks = (key: string, value: unknown) => (key === 'cache_control' ? undefined : value)

/** A signature is a digest of the thinking and, after a dot, one of all that came before its message. */
function prefixDigest({ system, tools, messages }: MessagesRequest, length = messages.length): string {
  return hash('sha256', JSON.stringify([system, tools, messages.slice(0, length)], withoutMarks))
}

/** Models that check what came before a thinking block. */
const BINDING = /^claude-[a-z]+-5-\d/

/** A search may lack its result only where the server is about to run it: in a paused message, or beside calls. */
function* objectToSearches({ messages, tools = [] }: MessagesRequest) {
  const offered = tools.some((tool) => 'type' in tool)
  const open = new Set<string>()
  for (const [index, { role, content }] of messages.entries()) {
    const fault = (text: string) => invalid(`messages.${index}: ${text}.`)
    for (const block of content) {
      if (!offered && (block.type === 'server_tool_use' || 'citations' in block)) yield fault('no such server tool')
      if (block.type === 'server_tool_use') open.add(block.id)
      if (block.type === 'web_search_tool_result' && !open.delete(block.tool_use_id))
        yield fault('a `web_search_tool_result` needs its `server_tool_use`')
      if (role === 'user' && block.type !== 'tool_result' && open.size > 0)
        yield fault('a `web_search` tool use was found without its `web_search_tool_result`')
    }
  }
}

export function* objectToMessages(body: MessagesRequest, headers: IncomingHttpHeaders) {
  const { messages, thinking, system = [] } = body
  yield* objectToToolNames(readMessages(body).tools)
  if (!headers['anthropic-version']) yield invalid('anthropic-version: header is required')
  if (thinking?.block_binding && !headers['anthropic-beta']?.includes('thinking-binding-controls-2026-08-01'))
    yield invalid('thinking.block_binding: Extra inputs are not permitted')
  const blocks = [...system, ...messages.flatMap(({ content }) => content)]
  if (blocks.filter((block) => 'cache_control' in block).length > 4) yield invalid('At most 4 blocks may be marked.')
  yield* objectToSearches(body)
  const paused = messages
    .at(-1)
    ?.content.at(-1)
    ?.type.match(/^(server_tool_use|web_search_tool_result)$/)
  if (messages.at(-1)?.role !== 'user' && !paused) yield invalid('The conversation must end with a user message.')

  const binds = BINDING.test(body.model) && thinking?.block_binding?.prefix_mismatch_behavior !== 'drop_block'
  const seen = new Set<string>()
  let waiting: string[] = []
  for (const [index, { role, content }] of messages.entries()) {
    const fault = (text: string) => invalid(`messages.${index}: ${text}.`)
    const results = content.filter((block) => block.type === 'tool_result')
    const answered = results.map((block) => block.tool_use_id)
    if (answered.toSorted().join() !== waiting.toSorted().join())
      yield fault('each `tool_use` needs one `tool_result` in the next message')
    if (results.some((block, n) => block !== content[n])) yield fault('`tool_result` blocks must come first')
    if (content.at(-1)?.type.endsWith('thinking')) yield fault('the final block cannot be `thinking`')
    waiting = []
    for (const block of content) {
      if (!textOf(block).isWellFormed()) yield fault('the text has a lone surrogate')
      if (block.type === 'image' && role !== 'user') yield fault('only the user may send an image')
      if (block.type === 'tool_use') {
        if (seen.has(block.id)) yield fault('`tool_use` ids must be unique')
        seen.add(block.id)
        waiting.push(block.id)
      }
      if (block.type !== 'thinking') continue
      const [own, prefix] = block.signature.split('.')
      if (own !== hash('sha256', block.thinking)) yield fault('Invalid `signature` in `thinking` block')
      if (binds && prefix !== prefixDigest(body, index)) yield fault('The block is bound to a different conversation')
    }
  }
}

/** Writes one response of the Messages API, with the methods of ResponseStream. */
export class MessagesStream {
  usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 }
  readonly #http: ServerResponse
  readonly #model: string
  readonly #body: MessagesRequest
  #blocks = 0
  #called = false

  constructor(http: ServerResponse, model: string, body: MessagesRequest) {
    this.#http = http
    this.#model = model
    this.#body = body
  }

  get open(): boolean {
    return !this.#http.writableEnded && !this.#http.destroyed
  }

  #counts() {
    const { inputTokens, cachedInputTokens: cached, outputTokens } = this.usage
    return { input_tokens: inputTokens - cached, cache_read_input_tokens: cached, output_tokens: outputTokens }
  }

  start(): void {
    if (this.#http.headersSent) return
    this.#http.writeHead(200, { 'content-type': 'text/event-stream' })
    const usage = { ...this.#counts(), output_tokens: 1 }
    const message = { id: 'msg_1', type: 'message', role: 'assistant', model: this.#model, content: [], usage }
    this.send('message_start', { message })
  }

  send(type: string, fields: object = {}): void {
    if (!this.open) return
    this.start()
    this.#http.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`)
  }

  block(opening: object) {
    const index = this.#blocks++
    this.send('content_block_start', { index, content_block: opening })
    return {
      delta: (delta: object) => this.send('content_block_delta', { index, delta }),
      close: () => this.send('content_block_stop', { index }),
    }
  }

  message(): OpenText {
    const { delta, close } = this.block({ type: 'text', text: '', citations: null })
    return { write: (text) => delta({ type: 'text_delta', text }), close }
  }

  reasoning(signature?: string): OpenText {
    const { delta, close } = this.block({ type: 'thinking', thinking: '', signature: '' })
    let whole = ''
    return {
      write(thinking) {
        whole += thinking
        delta({ type: 'thinking_delta', thinking })
      },
      close: () => {
        delta({
          type: 'signature_delta',
          signature: signature ?? `${hash('sha256', whole)}.${prefixDigest(this.#body)}`,
        })
        close()
      },
    }
  }

  call(name: string, args: object | string): void {
    const json = typeof args === 'string' ? args : JSON.stringify(args)
    const { delta, close } = this.block({ type: 'tool_use', id: `toolu_${randomUUID().slice(0, 8)}`, name, input: {} })
    for (const piece of [json.slice(0, 5), json.slice(5)]) delta({ type: 'input_json_delta', partial_json: piece })
    close()
    this.#called = true
  }

  /** Returns the id with which to answer it. */
  beginSearch(query: string): string {
    const useId = `srvtoolu_${randomUUID().slice(0, 8)}`
    const { delta, close } = this.block({ type: 'server_tool_use', id: useId, name: 'web_search', input: {} })
    delta({ type: 'input_json_delta', partial_json: JSON.stringify({ query }) })
    close()
    return useId
  }

  endSearch(useId: string, pages: Page[]): void {
    const content = pages.map((page) => ({ type: 'web_search_result', ...page, encrypted_content: 'sealed' }))
    this.block({ type: 'web_search_tool_result', tool_use_id: useId, content }).close()
  }

  search(query: string, pages: Page[] = []): void {
    this.endSearch(this.beginSearch(query), pages)
  }

  /** As the API does, it cuts the text into blocks, of which the last has the citations. */
  cite(text: string, pages: Page[]): void {
    const parts = text.split(/( )/)
    for (const [n, part] of parts.entries()) {
      const { delta, close } = this.block({ type: 'text', text: '', citations: null })
      for (const page of n === parts.length - 1 ? pages : []) {
        const citation = { type: 'web_search_result_location', ...page, cited_text: part, encrypted_index: 'sealed' }
        delta({ type: 'citations_delta', citation })
      }
      delta({ type: 'text_delta', text: part })
      close()
    }
  }

  pause(): void {
    this.finish('completed', { delta: { stop_reason: 'pause_turn' } })
  }

  callWithText(name: string, input: string): void {
    this.call(name, { input })
  }

  finish(status: 'completed' | 'failed' | 'incomplete', fields: object = {}): void {
    if (!this.open) return
    if (status === 'failed') this.send('error', fields)
    else {
      const reason = status === 'incomplete' ? 'max_tokens' : this.#called ? 'tool_use' : 'end_turn'
      this.send('message_delta', { delta: { stop_reason: reason }, usage: this.#counts(), ...fields })
      this.send('message_stop')
    }
    this.#http.end()
  }
}
