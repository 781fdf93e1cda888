import type { Dispatcher } from 'undici'
import { authorityOf, withoutBrackets } from '../sandbox/network/endpoint.ts'
import { reachOf } from '../sandbox/network/reach.ts'
import { upstreamFor, type Upstream } from '../sandbox/network/upstream.ts'
import { complaint, connectionError } from './complaints.ts'
import { ModelError } from './errors.ts'
import type { Server } from './providers.ts'

/** Node's own fetch gives up after this much silence. */
const BUILT_IN_PATIENCE_MS = 300_000

const REDIRECTS = [301, 302, 303, 307, 308]

/** The SDKs add headers from the environment whatever the address, so only these are sent. */
const HEADERS = ['accept', 'content-type', 'user-agent', 'anthropic-version', 'anthropic-beta']

export interface Outgoing {
  method?: string
  headers?: RequestInit['headers']
  body?: string | Uint8Array[]
  signal: AbortSignal
}

type Init = Pick<RequestInit, 'method' | 'signal' | 'duplex' | 'redirect' | 'credentials'> & {
  headers: Record<string, string>
  body?: string | Uint8Array | AsyncIterable<Uint8Array>
}

function proxyFor({ baseUrl, environment }: Server): Upstream | null {
  const { hostname, port, protocol } = new URL(baseUrl)
  const host = withoutBrackets(hostname)
  if (/(^|\.)localhost$/.test(host) || reachOf(host) === 'loopback') return null
  const secure = protocol === 'https:'
  return upstreamFor({ host, port: Number(port || (secure ? 443 : 80)) }, secure ? 'https' : 'http', environment)
}

function urlOf(proxy: Upstream): string {
  const { user = '', password = '' } = proxy.credentials ?? {}
  const login = user && `${encodeURIComponent(user)}:${encodeURIComponent(password)}@`
  return `${proxy.protocol}://${login}${authorityOf(proxy)}`
}

const dispatchers = new Map<string, Dispatcher>()

/** Loaded only when Node's own fetch will not do, since loading takes a while. */
async function patientFetch(proxy: Upstream | null, url: string, init: Init) {
  const { Agent, ProxyAgent, fetch } = await import('undici')
  const uri = proxy ? urlOf(proxy) : ''
  const options = { headersTimeout: 0, bodyTimeout: 0 }
  const dispatcher =
    dispatchers.get(uri) ?? (uri ? new ProxyAgent({ ...options, uri, proxyTunnel: false }) : new Agent(options))
  dispatchers.set(uri, dispatcher)
  return fetch(url, { ...init, dispatcher })
}

/** Fetch copies any body but a stream, twice. It cannot repeat a stream after a redirect or a 401, so it must not try. */
function streaming(pieces: Uint8Array[], headers: Init['headers']): Partial<Init> {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0)
  return {
    headers: { ...headers, 'content-length': String(length) },
    body: ReadableStream.from(pieces),
    duplex: 'half',
    redirect: 'manual',
    credentials: 'omit',
  }
}

/** Every request to a model server leaves through here. Throws a ModelError when no answer comes. */
export async function send(server: Server, url: string, { body, ...outgoing }: Outgoing) {
  const allowed = [...HEADERS, ...(server.kind?.quirks.accountHeaders ?? [])]
  const headers = Object.fromEntries([...new Headers(outgoing.headers)].filter(([name]) => allowed.includes(name)))
  if (server.key) headers['authorization'] = `Bearer ${server.key}`
  const proxy = proxyFor(server)
  const request = (more: Partial<Init>) => {
    const init = { ...outgoing, headers, ...more }
    return proxy || server.idleTimeoutMs > BUILT_IN_PATIENCE_MS ? patientFetch(proxy, url, init) : fetch(url, init)
  }
  try {
    if (!Array.isArray(body)) return await request({ body })
    const answer = await request(streaming(body, headers))
    if (!REDIRECTS.includes(answer.status)) return answer
    await answer.body?.cancel()
    return await request({ body: Buffer.concat(body) })
  } catch (error) {
    throw connectionError(error, server, { answered: false, proxy: proxy ? authorityOf(proxy) : undefined })
  }
}

export type Answer = Awaited<ReturnType<typeof send>>

/** JSON where it is that, else the text. */
export async function bodyOf(answer: Answer): Promise<unknown> {
  const text = await answer.text().catch(() => '')
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** Throws unless the answer is a model server's success. */
export async function accepted(answer: Answer, server: Server): Promise<Answer> {
  if (!answer.ok) throw complaint(await bodyOf(answer), server, answer)
  if (!answer.headers.get('content-type')?.startsWith('text/html')) return answer
  await answer.body?.cancel()
  throw new ModelError('refused', `${server.baseUrl} answered with a web page. Check that it is the API's address.`)
}
