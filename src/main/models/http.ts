import { authorityOf } from '../sandbox/network/endpoint.ts'
import { attempt } from '../system/attempt.ts'
import { prepareToFetch } from '../system/certificates.ts'
import { untilAborted } from '../system/waiting.ts'
import { patientFetch, proxyFor } from '../web/patient-fetch.ts'
import { complaint, connectionError, leadingTo } from './complaints.ts'
import { ModelError } from './model.ts'
import type { Server } from './providers.ts'
import { withQuery } from '../config/request-extras.ts'

/** Node's own fetch gives up after this much silence. */
const BUILT_IN_PATIENCE_MS = 300_000

const REDIRECTS = [301, 302, 303, 307, 308]

/** The SDKs add headers from the environment whatever the address, so only these are sent. */
const HEADERS = ['accept', 'content-type', 'user-agent', 'anthropic-version', 'anthropic-beta']

interface Outgoing {
  method?: string
  headers?: RequestInit['headers']
  body?: string | Uint8Array[]
  signal: AbortSignal
}

type Init = Pick<RequestInit, 'method' | 'signal' | 'duplex' | 'redirect' | 'credentials'> & {
  headers: Record<string, string>
  body?: string | Uint8Array | AsyncIterable<Uint8Array>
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

async function sendWithKey(server: Server, address: string, { body, ...outgoing }: Outgoing) {
  const url = withQuery(address, server.extras.query)
  const allowed = [...HEADERS, ...(server.kind?.quirks.accountHeaders ?? [])]
  const headers = Object.fromEntries([...new Headers(outgoing.headers)].filter(([name]) => allowed.includes(name)))
  Object.assign(headers, server.extras.headers)
  // Of all headers, fetch keeps only Authorization from another host that it is redirected to.
  const hasOwn = Object.keys(server.extras.headers).some((name) => name !== 'authorization')
  if (server.key) headers['authorization'] = `Bearer ${server.key}`
  const proxy = proxyFor(url, server.environment)
  prepareToFetch(url)
  const request = (more: Partial<Init>) => {
    const init: Init = { ...outgoing, headers, ...more, ...(hasOwn && { redirect: 'error' }) }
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

type Answer = Awaited<ReturnType<typeof sendWithKey>>

/** Every request to a model server leaves through here. Throws a ModelError when no answer comes. */
export async function send(server: Server, url: string, outgoing: Outgoing): Promise<Answer> {
  const { plan } = server
  if (!plan) return sendWithKey(server, url, outgoing)
  const key = await untilAborted(plan.token(), outgoing.signal)
  const answer = await sendWithKey({ ...server, key }, url, outgoing)
  if (answer.status !== 401) return answer
  // Only a refresh tells a sign-in that has ended from a token that has.
  await answer.body?.cancel()
  return sendWithKey({ ...server, key: await untilAborted(plan.token(key), outgoing.signal) }, url, outgoing)
}

/** JSON where it is that, else the text. */
export async function bodyOf(answer: Answer): Promise<unknown> {
  const text = await answer.text().catch(() => '')
  return attempt((): unknown => JSON.parse(text)) ?? text
}

/** Throws unless the answer is a model server's success. */
export async function accepted(answer: Answer, server: Server): Promise<Answer> {
  if (!answer.ok) throw complaint(await bodyOf(answer), server, answer)
  if (!answer.headers.get('content-type')?.startsWith('text/html')) return answer
  await answer.body?.cancel()
  const message = `${server.baseUrl} answered with a web page. Check that it is the API's address.`
  throw leadingTo('baseUrl', server, new ModelError('refused', message))
}

/** The body of an answer that is a success. */
export async function fetchBody(server: Server, url: string, outgoing: Outgoing): Promise<unknown> {
  return bodyOf(await accepted(await send(server, url, outgoing), server))
}
