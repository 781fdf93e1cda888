import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import * as z from 'zod'
import { isCall, isPrompt, isResult, ResponsesRequest, textOf } from '../src/main/sample/request.ts'
import { type OpenText, ResponseStream, wordsOf } from '../src/main/sample/response-stream.ts'
import { type Objection, objectionTo } from './model-rules.ts'

export interface ModelRequest {
  body: ResponsesRequest
  headers: IncomingHttpHeaders
  /** Every tool result so far, as text. */
  outputs: string[]
  /** The text of all messages and tool results. */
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

/** One response. It is completed when its step returns, unless the step ended it in another way. */
export class Reply extends ResponseStream {
  override usage = { inputTokens: 100, cachedInputTokens: 0, outputTokens: 10 }
  /** Settles when the connection is done with. A step that awaits it stalls until the client gives up. */
  readonly closed: Promise<void>
  readonly #http: ServerResponse
  readonly #body: ResponsesRequest
  #cut = false

  constructor(http: ServerResponse, body: ResponsesRequest) {
    super(http, body.model)
    this.#http = http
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

  /** The server refuses to take back any `encrypted` content but its own. */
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

  httpError(status: number, error: object, headers?: Record<string, string>): void {
    sendJson(this.#http, status, { error }, headers)
  }

  fail(error: object): void {
    this.finish('failed', { error })
  }

  /** Ends the stream cleanly, without a terminal event. */
  end(): void {
    this.start()
    this.#http.end()
  }

  /** Drops the connection, after what was written so far has gone out. */
  cut(): void {
    this.#cut = true
    this.#http.socket?.destroySoon()
  }
}

function describe(body: ResponsesRequest, headers: IncomingHttpHeaders): ModelRequest {
  const prompt = body.input.findLast(isPrompt)
  return {
    body,
    headers,
    outputs: body.input.filter(isResult).map(textOf),
    text: body.input.map(textOf).join('\n'),
    prompt: prompt ? textOf(prompt) : '',
  }
}

/**
 * A scripted Responses API on loopback. The n-th step answers the n-th request that is not refused, and past the
 * last step the model says "Done."; a single function answers every request.
 */
export async function startModel(script: Step[] | Step, { key }: { key?: string } = {}) {
  const requests: ModelRequest[] = []
  const refusals: string[] = []
  const errors: unknown[] = []
  const reasoningOfCall = new Map<string, string>()

  function refuse(http: ServerResponse, { status, message, code }: Objection): void {
    refusals.push(message)
    sendJson(http, status, { error: { type: 'invalid_request_error', message, code: code ?? null } })
  }

  async function answer(incoming: IncomingMessage, http: ServerResponse): Promise<void> {
    if (key !== undefined && incoming.headers.authorization !== `Bearer ${key}`) {
      return refuse(http, { status: 401, message: 'Incorrect API key provided.', code: 'invalid_api_key' })
    }
    const route = `${incoming.method} ${incoming.url}`
    if (route === 'GET /v1/models') {
      return sendJson(http, 200, { object: 'list', data: [{ id: 'test-model', object: 'model' }] })
    }
    if (route !== 'POST /v1/responses') return refuse(http, { status: 404, message: `Invalid URL (${route}).` })

    const parsed = ResponsesRequest.safeParse(await json(incoming).catch(() => undefined))
    if (!parsed.success) return refuse(http, { status: 400, message: z.prettifyError(parsed.error) })
    const objection = objectionTo(parsed.data, reasoningOfCall)
    if (objection) return refuse(http, objection)

    const request = describe(parsed.data, incoming.headers)
    const index = requests.push(request) - 1
    const step = typeof script === 'function' ? script : script[index]
    const reply = new Reply(http, request.body)
    try {
      if (step) await step(reply, request)
      else reply.say('Done.')
    } catch (error) {
      errors.push(error)
    }
    reply.finish('completed')

    let reasoningId: string | undefined
    for (const item of reply.output) {
      if (item.type === 'reasoning') reasoningId = item.id
      else if (reasoningId && item.id && isCall({ type: item.type })) reasoningOfCall.set(item.id, reasoningId)
    }
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, http) => void answer(incoming, http))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = z.object({ port: z.int() }).parse(server.address())
  const close = () => server.close().closeAllConnections()
  return { url: `http://127.0.0.1:${port}/v1`, requests, refusals, errors, close }
}
