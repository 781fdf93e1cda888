import { once } from 'node:events'
import { request, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import { connect, isIP, type LookupFunction, type Socket } from 'node:net'
import { addAbortSignal } from 'node:stream'
import { connect as connectSecurely } from 'node:tls'
import { SocksClient } from 'socks'
import { codeOf, messageOf, Refusal } from '../../../shared/errors.ts'
import { trustSystemCertificates } from '../../system/certificates.ts'
import { authorityOf, type Endpoint } from './endpoint.ts'
import type { Route } from './route.ts'
import { authorizationFor, type Upstream } from './upstream.ts'

const speaksHttp = ({ protocol }: Upstream): boolean => protocol === 'http' || protocol === 'https'

function secured(host: string, way: { port: number } | { socket: Socket }): Socket {
  trustSystemCertificates()
  return connectSecurely({ ...way, host, servername: isIP(host) ? undefined : host })
}

interface Request {
  secure: boolean
  path: string
  headers: OutgoingHttpHeaders
  /** The request whose method and body are passed on. Without one it is a GET. */
  from?: IncomingMessage
}

/** Sends one request over a connection of its own, which ends when `signal` aborts. */
export async function send(
  endpoint: Endpoint,
  route: Route,
  { secure, path, headers, from }: Request,
  signal: AbortSignal,
) {
  // Many proxies open no tunnel to a plain port.
  const upstream = !secure && 'upstream' in route && speaksHttp(route.upstream) ? route.upstream : null
  const socket = await (upstream ? dialUpstream(upstream, signal) : dial(endpoint, route, signal))
  const outgoing = request({
    method: from?.method,
    path: upstream ? `http://${headers.host}${path}` : path,
    headers: { ...headers, connection: 'close', ...(upstream && authorizationFor(upstream)) },
    createConnection: () => (secure ? secured(endpoint.host, { socket }) : socket),
    signal,
  })
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.on('response', resolve).on('error', reject)
    outgoing.on('close', () => reject(new Refusal('the server closed the connection without an answer')))
    if (from) from.pipe(outgoing)
    else outgoing.end()
  })
  if (upstream && answer.statusCode === 407) throw upstreamRefusal(407)
  return answer
}

/** A byte stream to the endpoint, which ends when `signal` aborts. */
export async function dial(endpoint: Endpoint, route: Route, signal: AbortSignal): Promise<Socket> {
  if ('addresses' in route) return dialAddresses(endpoint, route.addresses, signal)
  const { upstream } = route
  const socket = await dialUpstream(upstream, signal)
  await (speaksHttp(upstream) ? requestTunnel : requestSocks)(socket, endpoint, upstream)
  return socket
}

function dialAddresses({ host, port }: Endpoint, addresses: string[], signal: AbortSignal): Promise<Socket> {
  // The name is not looked up again: a second answer could differ from the one that was judged.
  const judged = addresses.map((address) => ({ address, family: isIP(address) }))
  const lookup: LookupFunction = (_host, _options, answer) => process.nextTick(answer, null, judged)
  return whenOpen(connect({ host, port, lookup, autoSelectFamily: true, allowHalfOpen: true }), 'connect', signal)
}

async function dialUpstream(upstream: Upstream, signal: AbortSignal): Promise<Socket> {
  const { host, port } = upstream
  try {
    if (upstream.protocol !== 'https') return await whenOpen(connect({ host, port }), 'connect', signal)
    return await whenOpen(secured(host, { port }), 'secureConnect', signal)
  } catch (error) {
    throw new Refusal(`the upstream proxy could not be reached (${codeOf(error) ?? messageOf(error)})`)
  }
}

async function whenOpen(socket: Socket, event: string, signal: AbortSignal): Promise<Socket> {
  // The socket passes through several hands, and an error between two of them must not go unheard.
  addAbortSignal(signal, socket).on('error', () => socket.destroy())
  await once(socket, event)
  return socket.setNoDelay()
}

function requestTunnel(socket: Socket, endpoint: Endpoint, upstream: Upstream): Promise<void> {
  const path = authorityOf(endpoint)
  const headers = { host: path, connection: 'keep-alive', ...authorizationFor(upstream) }
  return new Promise((resolve, reject) => {
    request({ method: 'CONNECT', path, headers, createConnection: () => socket })
      .on('error', reject)
      .on('connect', ({ statusCode = 0 }, _socket, head) => {
        if (statusCode < 200 || statusCode > 299) return reject(upstreamRefusal(statusCode))
        socket.unshift(head)
        resolve()
      })
      .end()
  })
}

async function requestSocks(socket: Socket, destination: Endpoint, upstream: Upstream): Promise<void> {
  const { host, port, credentials } = upstream
  const type = upstream.protocol === 'socks4' ? 4 : 5
  await SocksClient.createConnection({
    command: 'connect',
    destination,
    existing_socket: socket,
    proxy: { host, port, type, userId: credentials?.user, password: credentials?.password },
  })
}

function upstreamRefusal(status: number): Refusal {
  return new Refusal(`the upstream proxy answered ${status}${status === 407 ? ', asking for valid credentials' : ''}`)
}
