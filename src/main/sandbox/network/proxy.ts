import { once } from 'node:events'
import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http'
import type { Duplex } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { codeOf, messageOf } from '../../../shared/errors.ts'
import { dial, send } from './dial.ts'
import { authorityOf, readAuthority, readUrl, type Endpoint } from './endpoint.ts'
import { Denial, findRoute, lookUpAll, type Lookup, type Route, type Target } from './route.ts'
import { upstreamFor } from './upstream.ts'

export type ProxyOptions = {
  socketPath: string
  /** Where the user's own proxy is named. */
  environment: NodeJS.ProcessEnv
  /** `commandId` is the client's own word, so it can label a request but proves nothing. */
  authorize: (target: Target, commandId: string | null) => Promise<boolean>
  lookup?: Lookup
}

export type Proxy = {
  /** Cuts every connection that rests on a consent which has been revoked. */
  disconnect(revoked: (target: Target) => boolean): void
  close(): Promise<void>
}

/** A tunnel or one plain request, from its arrival to its end. */
type Exchange = { client: Duplex; approved: Target[]; ending: AbortController }
type Failure = { status: number; text: string }

const plainText = 'text/plain; charset=utf-8'
const hopByHop = /^(connection|expect|host|keep-alive|proxy-.*|te|trailer|upgrade)$/
/** Without these a body would be read as a further request, which nobody judged. */
const framing = /^(content-length|transfer-encoding)$/

export async function startProxy(options: ProxyOptions): Promise<Proxy> {
  const { socketPath, environment, authorize, lookup = lookUpAll } = options
  const clients = new Map<Duplex, Set<Exchange>>()

  function begin(client: Duplex): Exchange {
    const exchange: Exchange = { client, approved: [], ending: new AbortController() }
    clients.get(client)?.add(exchange)
    return exchange
  }

  function end(exchange: Exchange): void {
    clients.get(exchange.client)?.delete(exchange)
    exchange.ending.abort()
  }

  function cut(client: Duplex): void {
    for (const exchange of clients.get(client) ?? []) end(exchange)
    clients.delete(client)
    client.destroy()
  }

  async function judge(request: IncomingMessage, endpoint: Endpoint, exchange: Exchange): Promise<Route> {
    const { signal } = exchange.ending
    const scheme = request.method === 'CONNECT' && endpoint.port !== 80 ? 'https' : 'http'
    const route = await findRoute(endpoint, {
      lookup,
      findUpstream: () => upstreamFor(endpoint, scheme, environment),
      async authorize(target) {
        signal.throwIfAborted()
        const allowed = await authorize(target, commandIdOf(request))
        signal.throwIfAborted()
        if (allowed) exchange.approved.push(target)
        return allowed
      },
    })
    signal.throwIfAborted()
    return route
  }

  async function tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const endpoint = readAuthority(request.url ?? '')
    if (!endpoint) return refuse(client, { status: 400, text: 'CONNECT needs a valid HOST:PORT.' })
    const exchange = begin(client)
    try {
      const remote = await dial(endpoint, await judge(request, endpoint, exchange), exchange.ending.signal)
      client.write('HTTP/1.1 200 Connection Established\r\n\r\n')
      remote.on('error', () => client.destroy())
      remote.write(head)
      client.pipe(remote).pipe(client)
    } catch (error) {
      end(exchange)
      refuse(client, failureOf(error, endpoint))
    }
  }

  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = readUrl(request.url ?? '')
    if (!url)
      return answer(response, { status: 400, text: 'A request needs a full http:// URL. For https, use CONNECT.' })
    const { endpoint, path } = url
    const exchange = begin(request.socket)
    try {
      const route = await judge(request, endpoint, exchange)
      // The client's own Host could name another site at the same address.
      const headers = { ...endToEnd(request), host: authorityOf(endpoint).replace(/:80$/, '') }
      const reply = await send(endpoint, route, { secure: false, path, headers, from: request }, exchange.ending.signal)
      // Node frames the reply to suit the client, which may speak HTTP/1.0.
      const { 'transfer-encoding': _framing, ...passed } = endToEnd(reply)
      response.writeHead(reply.statusCode ?? 502, passed).flushHeaders()
      await pipeline(reply, response)
    } catch (error) {
      if (response.headersSent) response.destroy()
      else answer(response, failureOf(error, endpoint))
    } finally {
      end(exchange)
      request.unpipe().resume()
    }
  }

  // The user may take any time to answer, so nothing here times out.
  const server = createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, requireHostHeader: false })
  server.on('connection', (client) => {
    clients.set(client, new Set())
    client.on('error', () => cut(client)).on('close', () => cut(client))
  })
  server.on('connect', (request, client, head) => void tunnel(request, client, head))
  server.on('request', (request, response) => void relay(request, response))
  server.on('clientError', (error, client) => {
    if (clients.get(client)?.size) cut(client)
    else refuse(client, { status: 400, text: `The request is not valid HTTP (${error.message}).` })
  })
  await once(server.listen(socketPath), 'listening')

  return {
    disconnect(revoked) {
      for (const [client, exchanges] of clients) {
        if ([...exchanges].some(({ approved }) => approved.some((target) => revoked(target)))) cut(client)
      }
    },
    close() {
      for (const client of clients.keys()) cut(client)
      return new Promise((resolve) => server.close(() => resolve()))
    },
  }
}

function endToEnd({ headers, headersDistinct }: IncomingMessage): NodeJS.Dict<string[]> {
  const named = (headers.connection ?? '').toLowerCase().split(/\s*,\s*/)
  const passes = (name: string) => framing.test(name) || !(hopByHop.test(name) || named.includes(name))
  return Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => passes(name)))
}

function commandIdOf({ headers }: IncomingMessage): string | null {
  const encoded = /^basic +(\S+)$/i.exec(headers['proxy-authorization'] ?? '')?.[1] ?? ''
  return Buffer.from(encoded, 'base64').toString().split(':')[0] || null
}

function failureOf(error: unknown, endpoint: Endpoint): Failure {
  if (error instanceof Denial) return { status: 403, text: error.message }
  return { status: 502, text: `Could not reach ${authorityOf(endpoint)}: ${messageOf(error) || codeOf(error)}.` }
}

function answer(response: ServerResponse, { status, text }: Failure): void {
  response.writeHead(status, { 'content-type': plainText }).end(`${text}\n`)
}

/** Answers on a bare socket, and closes it. */
function refuse(client: Duplex, { status, text }: Failure): void {
  if (!client.writable) return
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    `Content-Type: ${plainText}`,
    `Content-Length: ${Buffer.byteLength(text) + 1}`,
    'Connection: close',
  ]
  client.end(`${head.join('\r\n')}\r\n\r\n${text}\n`, () => client.destroy())
}
