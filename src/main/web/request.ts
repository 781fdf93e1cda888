import type { IncomingMessage } from 'node:http'
import { addAbortSignal, pipeline, type Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import manifest from '../../../package.json' with { type: 'json' }
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { formatSize } from '../../shared/limits.ts'
import { sameHost } from '../access/permissions.ts'
import { send } from '../sandbox/network/dial.ts'
import { authorityOf, readAuthority, type Endpoint } from '../sandbox/network/endpoint.ts'
import { findRoute, lookUpAll, type Lookup, type Route, type Target } from '../sandbox/network/route.ts'
import { upstreamFor } from '../sandbox/network/upstream.ts'
import type { Environment } from '../system/environment.ts'
import { untilAborted } from '../system/waiting.ts'

/** After decompression. */
const MOST_BYTES = 5 * 1024 * 1024
const PATIENCE_MS = 30_000

const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])

export interface VisitOptions {
  /** Throws unless the target may be reached. */
  authorize: (target: Target, url: string) => Promise<void>
  /** Names the user's proxy. */
  environment: Environment
  signal: AbortSignal
  onReached: (host: string) => void
  lookup?: Lookup
  patienceMs?: number
}

function endpointOf(url: URL): Endpoint {
  const endpoint = readAuthority(`${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`)
  if (!endpoint) throw new Refusal(`${url.host} is not a valid host.`)
  return endpoint
}

const unreadable = ({ origin, pathname }: URL, cause = 'the connection failed'): Refusal =>
  new Refusal(`Could not read ${origin}${pathname}: ${cause}.`)

function get(url: URL, given: Record<string, string>, route: Route, signal: AbortSignal) {
  const headers = {
    host: url.host,
    'user-agent': `Warrant/${manifest.version}`,
    'accept-encoding': 'gzip, br',
    ...given,
  }
  const request = { secure: url.protocol === 'https:', path: url.pathname + url.search, headers }
  return send(endpointOf(url), route, request, signal)
}

export async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const encoding = response.headers['content-encoding']?.trim().toLowerCase() || 'identity'
  const decoder = DECODERS.get(encoding)
  if (!decoder && encoding !== 'identity')
    throw new Refusal(`it is compressed as "${encoding}", which was not asked for`)
  const chunks: Buffer[] = []
  let size = 0
  // An error of either stream ends the loop.
  for await (const chunk of decoder ? pipeline(response, decoder(), () => {}) : response) {
    chunks.push(chunk)
    size += chunk.length
    if (size > MOST_BYTES) throw new Refusal(`it is larger than ${formatSize(MOST_BYTES)}`)
  }
  return Buffer.concat(chunks)
}

/** The GET requests of one call. They carry no cookie, and share a time limit that stands still while the user is asked. */
export class Visit {
  readonly #options: VisitOptions
  readonly #routes = new Map<string, Route>()
  readonly #approved: Target[] = []
  #spentMs = 0

  constructor(options: VisitOptions) {
    this.#options = options
  }

  /** The system's resolver cannot be interrupted, so it is left behind. */
  async #lookUp(host: string): Promise<string[]> {
    const { lookup = lookUpAll, signal, patienceMs = PATIENCE_MS } = this.#options
    const late = AbortSignal.timeout(patienceMs)
    return untilAborted(lookup(host), AbortSignal.any([signal, late])).catch((error: unknown) => {
      throw late.aborted ? new Error(`it took over ${patienceMs / 1000} s`) : error
    })
  }

  /** A host is asked about, and looked up, once. */
  async #routeTo(endpoint: Endpoint, url: URL): Promise<Route> {
    const scheme = url.protocol === 'https:' ? 'https' : 'http'
    const { authorize, environment, signal } = this.#options
    const key = `${scheme} ${authorityOf(endpoint)}`
    const known = this.#routes.get(key)
    if (known) return known
    const approved = this.#approved
    let asking = false
    const route = await findRoute(endpoint, {
      async authorize(target) {
        asking = true
        if (!approved.some((host) => sameHost(host, target))) await authorize(target, url.href)
        approved.push(target)
        asking = false
        return true
      },
      lookup: (host) => this.#lookUp(host),
      findUpstream: () => upstreamFor(endpoint, scheme, environment),
    }).catch((error: unknown) => {
      signal.throwIfAborted()
      throw asking ? error : unreadable(url, messageOf(error))
    })
    this.#routes.set(key, route)
    return route
  }

  /** Follows no redirect. The connection ends when `read` does. */
  async get<Result>(
    url: URL,
    headers: Record<string, string>,
    read: (response: IncomingMessage) => Promise<Result>,
  ): Promise<Result> {
    const { signal, onReached, patienceMs = PATIENCE_MS } = this.#options
    const endpoint = endpointOf(url)
    const route = await this.#routeTo(endpoint, url)
    signal.throwIfAborted()
    const started = Date.now()
    const late = AbortSignal.timeout(Math.max(0, patienceMs - this.#spentMs))
    const over = new AbortController()
    const ending = AbortSignal.any([signal, late, over.signal])
    try {
      onReached(endpoint.host)
      return await read(addAbortSignal(ending, await get(url, headers, route, ending)))
    } catch (error) {
      signal.throwIfAborted()
      const cause = late.aborted ? `it took over ${patienceMs / 1000} s` : messageOf(error) || codeOf(error)
      throw unreadable(url, cause)
    } finally {
      over.abort()
      this.#spentMs += Date.now() - started
    }
  }
}
