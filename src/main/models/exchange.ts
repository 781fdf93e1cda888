import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { LONGEST_TIMEOUT_MS } from '../config/config-file.ts'
import type { Output } from '../store/history.ts'
import { connectionError } from './complaints.ts'
import type { EncodedList } from './encoded-list.ts'
import { accepted, send } from './http.ts'
import type { Lessons } from './lessons.ts'
import { ModelError, type Ending, type ModelEvent, type ModelRequest } from './model.ts'
import type { Tokens } from './prices.ts'
import type { Profile } from './profile.ts'
import type { Server } from './providers.ts'

export type WireEvent =
  | Extract<ModelEvent, { type: 'delta' }>
  /** `unended`: the server never said that the item is complete. */
  | ({ type: 'output'; unended?: boolean } & Pick<Output, 'raw' | 'part'>)
  | ({ type: 'done'; tokens: Tokens | null } & Ending)

/** The options for an SDK's client whose request ends in an empty list. `history` is put there, encoded only once. */
type Connect = (history: readonly unknown[]) => typeof SDK_OPTIONS & { fetch: typeof fetch }

/** One wire format: it words the requests of one model and reads the answers. */
export type Wire = (
  profile: Profile,
  origin: string,
) => (request: ModelRequest, connect: Connect, lessons: Lessons) => AsyncIterable<WireEvent>

const SDK_OPTIONS = {
  // `send` sets the real key. This one keeps the SDK from looking for another.
  apiKey: 'none',
  // An SDK would retry a spent quota, and cannot retry a broken stream. Its timeout ends once the headers are in.
  maxRetries: 0,
  timeout: LONGEST_TIMEOUT_MS,
  logLevel: 'off',
} as const

const CLOSING = ']}'
const EndsInEmptyList = z.string().endsWith(`[${CLOSING}`)

const asRefusal = (error: unknown, server: Server): Refusal =>
  error instanceof Refusal ? error : connectionError(error, server, { answered: true })

/**
 * Runs one request, which ends with one `done` or throws. The SDKs only word it: they lose the body of some HTTP
 * errors and part of what odd servers stream, so answers are taken from the fetch beneath them.
 */
export async function* exchange(
  server: Server,
  encoded: EncodedList,
  talk: (connect: Connect) => AsyncIterable<WireEvent>,
  stop: AbortSignal,
): AsyncGenerator<WireEvent> {
  const hangUp = new AbortController()
  const signal = AbortSignal.any([stop, hangUp.signal])
  let failure: Refusal | undefined
  const idle = setTimeout(() => {
    failure = new ModelError('transient', `The model sent nothing for ${server.idleTimeoutMs / 1000} s.`)
    hangUp.abort()
  }, server.idleTimeoutMs)

  async function post(url: string, { headers, body }: RequestInit, history: readonly unknown[]): Promise<Response> {
    const opening = EndsInEmptyList.parse(body).slice(0, -CLOSING.length)
    const pieces = [Buffer.from(opening), encoded.encode(history), Buffer.from(CLOSING)]
    const answer = await accepted(await send(server, url, { method: 'POST', headers, body: pieces, signal }), server)
    const tap = new TransformStream({
      transform(bytes, stream) {
        idle.refresh()
        stream.enqueue(bytes)
      },
    })
    return new Response(answer.body?.pipeThrough(tap), { headers: [...answer.headers] })
  }
  const connect: Connect = (history) => ({
    ...SDK_OPTIONS,
    fetch: (url, init = {}) =>
      post(url instanceof Request ? url.url : url.toString(), init, history).catch((error: unknown) => {
        throw (failure ??= asRefusal(error, server))
      }),
  })

  let done: WireEvent | undefined
  try {
    for await (const event of talk(connect)) {
      stop.throwIfAborted()
      if (event.type === 'done') done = event
      else yield event
    }
  } catch (error) {
    failure ??= asRefusal(error, server)
  } finally {
    clearTimeout(idle)
    hangUp.abort()
  }
  stop.throwIfAborted()
  if (!done) throw failure ?? new ModelError('transient', `${server.baseUrl} ended its answer before it was complete.`)
  yield done
}
