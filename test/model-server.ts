import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import type { ResponseOutputItem } from 'openai/resources/responses/responses'
import * as z from 'zod'
import { isResult, ResponsesRequest, textOf } from '../src/main/sample/request.ts'
import { type OpenText, ResponseStream, wordsOf } from '../src/main/sample/response-stream.ts'
import type { Source } from '../src/shared/items.ts'
import type { Api } from '../src/shared/models.ts'
import { type Objection, objectionTo } from './model-rules.ts'
import { MessagesRequest, MessagesStream, objectToMessages, readMessages } from './model-server-anthropic.ts'
import { ChatRequest, ChatStream, objectToChat, readChat } from './model-server-chat.ts'
import { type LocalOptions, localRoutes } from './model-server-local.ts'

export interface ModelRequest {
  api: Api
  /** In the form of its API. */
  body: ResponsesRequest
  headers: IncomingHttpHeaders
  /** The names of the tools on offer. */
  tools: string[]
  /** Every tool result so far, as text. */
  outputs: string[]
  /** The text of all messages and tool results. Outside the Responses API that includes the instructions. */
  text: string
  /** The latest message that the user typed. */
  prompt: string
}

export type Step = (reply: Reply, request: ModelRequest) => unknown

function writeWhole(open: OpenText, text: string): void {
  for (const word of wordsOf(text)) open.write(word)
  open.close()
}

function sendJson(http: ServerResponse, status: number, body: object, headers = {}): void {
  http.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
}

/** One response in `Stream`'s format. It is completed when its step returns, unless the step ended it otherwise. */
const replyIn = (Stream: new (http: ServerResponse, model: string, body) => ResponseStream, envelope = {}) =>
  class extends Stream {
    override usage = { inputTokens: 100, cachedInputTokens: 0, outputTokens: 10 }
    /** Settles when the connection is done with. A step that awaits it stalls until the client gives up. */
    readonly closed: Promise<void>
    readonly http: ServerResponse
    readonly #body: ResponsesRequest
    #cut = false

    constructor(http: ServerResponse, body: ResponsesRequest) {
      super(http, body.model, body)
      this.http = http
      this.#body = body
      this.closed = new Promise((resolve) => http.once('close', resolve))
    }

    override get open(): boolean {
      return super.open && !this.#cut
    }

    say(text: string): void {
      writeWhole(this.message(), text)
    }

    /** Starts a message and leaves it streaming, until `close` is called on the result. */
    hold(text: string): OpenText {
      const message = this.message()
      message.write(text)
      return message
    }

    /** The server refuses to take back any `encrypted` content or signature but its own. */
    think(summary: string, encrypted?: string): void {
      writeWhole(this.reasoning(encrypted), summary)
    }

    exec(cmd: string, more: object = {}): void {
      this.call('exec_command', { cmd, ...more })
    }

    /** `sections` is what goes between the patch's first and last line. */
    patch(sections: string): void {
      this.callWithText('apply_patch', `*** Begin Patch\n${sections}\n*** End Patch\n`, this.#body.tools)
    }

    /** Keeps the stream open with a comment. */
    ping(): void {
      this.start()
      this.http.write(': ping\n\n')
    }

    httpError(status: number, error: object, headers?: Record<string, string>): void {
      sendJson(this.http, status, { ...envelope, error }, headers)
    }

    fail(error: object): void {
      this.finish('failed', { error })
    }

    /** Ends the stream cleanly, without a terminal event. */
    end(): void {
      this.start()
      this.http.end()
    }

    /** Drops the connection, after what was written so far has gone out. */
    cut(): void {
      this.#cut = true
      this.http.socket?.destroySoon()
    }
  }

class Reply extends replyIn(ResponseStream) {
  #item(item: ResponseOutputItem): void {
    const at = { output_index: this.output.push(item) - 1, item }
    this.send('response.output_item.added', at)
    this.send('response.output_item.done', at)
  }

  /** A search that the provider ran. The provider's table needs `hosted_web_search = true`. */
  search(query: string, sources: Source[] = []): void {
    const action = {
      type: 'search',
      query,
      sources: sources.map(({ url }) => ({ type: 'url' as const, url })),
    } as const
    this.#item({ type: 'web_search_call', id: `ws_${randomUUID()}`, status: 'completed', action })
  }

  /** A message that cites sources. */
  cite(text: string, sources: Source[]): void {
    const span = { type: 'url_citation', start_index: 0, end_index: text.length } as const
    const content = [{ type: 'output_text' as const, text, annotations: sources.map((each) => ({ ...span, ...each })) }]
    this.#item({ type: 'message', id: `msg_${randomUUID()}`, role: 'assistant', status: 'completed', content })
  }
}

const formats = {
  'POST /v1/responses': {
    api: 'responses',
    Request: ResponsesRequest,
    Reply,
    object: (body, _headers, reasoningOfCall) => [objectionTo(body, reasoningOfCall)],
    read: ({ input, tools }) => ({
      tools: tools.map(({ name, type }) => name ?? type),
      texts: input.map((item) => ({ role: isResult(item) ? 'tool' : item.role, text: textOf(item) })),
    }),
  },
  'POST /v1/chat/completions': {
    api: 'chat',
    Request: ChatRequest,
    Reply: replyIn(ChatStream),
    object: objectToChat,
    read: readChat,
  },
  'POST /v1/messages': {
    api: 'anthropic',
    Request: MessagesRequest,
    Reply: replyIn(MessagesStream, { type: 'error' }),
    object: objectToMessages,
    read: readMessages,
  },
}

/** The engine's own context also has the user's role, but is wrapped in tags. */
const typedIn = (text: string) => text.replace(/^<([\w-]+)(\/>|[\s>][^]*?<\/\1>)$/gm, '').trim()

function describe(format, body, headers: IncomingHttpHeaders): ModelRequest {
  const { tools, texts } = format.read(body)
  const said = (wanted: string) => texts.filter(({ role }) => role === wanted).map(({ text }) => text)
  return {
    api: format.api,
    body,
    headers,
    tools,
    outputs: said('tool'),
    text: texts.map(({ text }) => text).join('\n'),
    prompt: said('user').map(typedIn).findLast(Boolean) ?? '',
  }
}

export interface ModelOptions {
  key?: string
  /** Which SDK `url` is for. The server answers in whichever of the three APIs it is asked. */
  api?: Api
  /** Also answers as that kind of local server. */
  local?: LocalOptions
  /** The one API that it has. */
  only?: Api
  /** The only models that it has. */
  models?: string[]
}

/**
 * A scripted model on loopback. The n-th step answers the n-th request that is not refused, and past the last step
 * the model says "Done."; a single function answers every request. `visits` lists every route that was asked for.
 */
export async function startModel(script: Step[] | Step, options: ModelOptions = {}) {
  const { key, api = 'responses', local, only, models } = options
  const requests: ModelRequest[] = []
  const refusals: string[] = []
  const errors: unknown[] = []
  const visits: string[] = []
  const reasoningOfCall = new Map<string, string>()
  const pages = {
    'GET /v1/models': () => [200, { object: 'list', data: [{ id: 'test-model', object: 'model' }] }],
    ...(local && localRoutes(local)),
  }

  function refuse(http: ServerResponse, { status, message, code }: Objection): void {
    refusals.push(message)
    sendJson(http, status, { error: { type: 'invalid_request_error', message, code: code ?? null } })
  }

  async function answer(incoming: IncomingMessage, http: ServerResponse): Promise<void> {
    const route = `${incoming.method} ${new URL(incoming.url ?? '', 'http://server').pathname}`
    visits.push(route)
    const format = formats[route]
    // Looking for a local server's own pages is no fault.
    if (incoming.method === 'GET' && !pages[route]) return sendJson(http, 404, {})
    if (key !== undefined && incoming.headers.authorization !== `Bearer ${key}`) {
      return refuse(http, { status: 401, message: 'Incorrect API key provided.', code: 'invalid_api_key' })
    }
    const sent = await json(incoming).catch(() => undefined)
    if (pages[route]) return sendJson(http, ...pages[route](sent))
    if (!format || (only && only !== format.api))
      return refuse(http, { status: 404, message: `Invalid URL (${route}).` })

    // The two requests that test a connection are no part of a script.
    if (JSON.stringify(sent) === '{}') return sendJson(http, 400, { error: { message: 'The request is empty.' } })
    const parsed = format.Request.safeParse(sent)
    if (!parsed.success) return refuse(http, { status: 400, message: z.prettifyError(parsed.error) })
    if (models && !models.includes(parsed.data.model))
      return refuse(http, { status: 404, message: 'No such model.', code: 'model_not_found' })
    const [objection] = format.object(parsed.data, incoming.headers, reasoningOfCall)
    if (objection) return refuse(http, objection)

    const request = describe(format, parsed.data, incoming.headers)
    const index = request.prompt.startsWith('This tests the connection.') ? -1 : requests.push(request) - 1
    const step = typeof script === 'function' && index >= 0 ? script : script[index]
    const reply = new format.Reply(http, request.body)
    try {
      if (step) await step(reply, request)
      else reply.say('Done.')
    } catch (error) {
      errors.push(error)
    }
    reply.finish('completed')

    let reasoningId: string | undefined
    for (const item of reply.output ?? []) {
      if (item.type === 'reasoning') reasoningId = item.id
      else if (reasoningId && item.id && item.type.endsWith('_call')) reasoningOfCall.set(item.id, reasoningId)
    }
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, http) => void answer(incoming, http))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = z.object({ port: z.int() }).parse(server.address())
  const close = () => server.close().closeAllConnections()
  const url = `http://127.0.0.1:${port}${api === 'anthropic' ? '' : '/v1'}`
  return { url, requests, refusals, errors, visits, close }
}
