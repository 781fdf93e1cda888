import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import { join } from 'node:path'
import sirv from 'sirv'
import { WebSocketServer, type WebSocket } from 'ws'
import * as z from 'zod'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { SOCKET_PATH, SOCKET_UNAUTHORIZED, SocketRequest, type SocketMessage } from '../../shared/transport.ts'
import { connectClient } from '../api/client.ts'
import type { Engine } from '../api/engine.ts'
import { describeIssues } from '../system/text.ts'
import { withEngine } from './client.ts'
import { quitSignal } from './signals.ts'

/** Any port, since the near end of an SSH tunnel may have another. A name that DNS could rebind never passes. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/

const HEADERS = {
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
}

function isOurs({ headers: { host = '', origin } }: IncomingMessage, needsOrigin: boolean): boolean {
  return LOOPBACK_HOST.test(host) && (origin === undefined ? !needsOrigin : origin === `http://${host}`)
}

function sameToken(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)]
  return a.length === b.length && timingSafeEqual(a, b)
}

function parseRequest(text: string): SocketRequest | string {
  try {
    const request = SocketRequest.safeParse(JSON.parse(text))
    return request.success ? request.data : describeIssues(request.error)
  } catch {
    return 'it is not JSON'
  }
}

function attach(socket: WebSocket, engine: Engine): void {
  const send = (message: SocketMessage): void => socket.send(JSON.stringify(message))
  const client = connectClient(engine, (frame) => send({ frame }))
  socket.on('close', () => client.close())
  socket.on('message', (data: Buffer) => {
    const request = parseRequest(data.toString())
    if (typeof request === 'string') send({ id: null, reply: { ok: false, error: `Malformed message: ${request}` } })
    else void client.call(request.method, request.params).then((reply) => send({ id: request.id, reply }))
  })
}

/**
 * Serves the window on loopback. Its files hold nothing of the user's; all else goes through the socket, which needs
 * the token. That travels in the address's fragment and never in a cookie, which other local ports would get too.
 */
export async function startServer(engine: Engine, files: string, port: number) {
  const token = randomBytes(24).toString('base64url')
  const serveFile = sirv(files, { etag: true })
  // Room for the longest message even if every character is escaped, so that it gets its own refusal.
  const sockets = new WebSocketServer({ noServer: true, maxPayload: 64 * limits.message })

  const server = createServer((request, response) => {
    response.setHeaders(new Map(Object.entries(HEADERS)))
    if (!isOurs(request, false))
      return void response.writeHead(403).end('Warrant answers only its own page, on loopback.')
    // No page needs a range, and sirv throws on one that runs backwards.
    delete request.headers.range
    try {
      serveFile(request, response)
    } catch {
      response.destroy()
    }
  })
  server.on('upgrade', (request, stream, head) => {
    stream.on('error', () => {})
    const url = URL.parse(request.url ?? '', 'http://localhost')
    if (url?.pathname !== SOCKET_PATH || !isOurs(request, true))
      return void stream.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n')
    sockets.handleUpgrade(request, stream, head, (socket) => {
      socket.on('error', () => {})
      if (sameToken(url.searchParams.get('token') ?? '', token)) attach(socket, engine)
      else socket.close(SOCKET_UNAUTHORIZED, 'missing or wrong token')
    })
  })

  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error)
    throw new Refusal(`Cannot listen on port ${port}: ${cause}. Choose another with --port.`)
  })
  const bound = z.object({ port: z.int() }).parse(server.address()).port
  const reserved = engine.sandbox.reservePort(bound)
  return {
    url: `http://127.0.0.1:${bound}/#token=${token}`,
    close() {
      reserved?.close()
      for (const socket of sockets.clients) socket.terminate()
      server.close().closeAllConnections()
    },
  }
}

export function serve(port: number): Promise<number> {
  const quit = quitSignal()
  return withEngine(true, {}, async (engine) => {
    const server = await startServer(engine, join(import.meta.dirname, '../renderer'), port)
    console.log(`Open Warrant in your browser: ${server.url}`)
    console.error('Whoever has this address can act as you. Press Ctrl-C to quit.')
    await quit
    server.close()
    return 0
  })
}
