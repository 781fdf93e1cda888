import { request as send, type IncomingMessage, type ServerResponse } from 'node:http'
import { pipeline } from 'node:stream/promises'
import { Refusal } from '../../../shared/errors.ts'
import { dial, dialUpstream, speaksHttp, upstreamRefusal } from './dial.ts'
import { authorityOf, type Endpoint } from './endpoint.ts'
import type { Route } from './route.ts'
import { authorizationFor } from './upstream.ts'

const hopByHop = /^(connection|expect|host|keep-alive|proxy-.*|te|trailer|upgrade)$/
/** Without these a body would be read as a further request, which nobody judged. */
const framing = /^(content-length|transfer-encoding)$/

/** Sends one plain request on, over a connection of its own, and streams the answer back. */
export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { endpoint, path }: { endpoint: Endpoint; path: string },
  route: Route,
  signal: AbortSignal,
): Promise<void> {
  const upstream = 'upstream' in route && speaksHttp(route.upstream) ? route.upstream : null
  const socket = await (upstream ? dialUpstream(upstream, signal) : dial(endpoint, route, signal))
  // The client's own Host could name another site at the same address.
  const host = authorityOf(endpoint).replace(/:80$/, '')
  const own = { host, connection: 'close', ...(upstream && authorizationFor(upstream)) }
  const outgoing = send({
    method: request.method,
    path: upstream ? `http://${host}${path}` : path,
    headers: { ...endToEnd(request), ...own },
    createConnection: () => socket,
  })
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.on('response', resolve).on('error', reject)
    outgoing.on('close', () => reject(new Refusal('the server closed the connection without an answer')))
    request.pipe(outgoing)
  })
  if (upstream && answer.statusCode === 407) throw upstreamRefusal(407)
  const headers = endToEnd(answer)
  // Node frames the answer to suit the client, which may speak HTTP/1.0.
  delete headers['transfer-encoding']
  response.writeHead(answer.statusCode ?? 502, headers).flushHeaders()
  await pipeline(answer, response)
}

function endToEnd({ headers, headersDistinct }: IncomingMessage): NodeJS.Dict<string[]> {
  const named = (headers.connection ?? '').toLowerCase().split(/\s*,\s*/)
  const passes = (name: string) => framing.test(name) || !(hopByHop.test(name) || named.includes(name))
  return Object.fromEntries(Object.entries(headersDistinct).filter(([name]) => passes(name)))
}
