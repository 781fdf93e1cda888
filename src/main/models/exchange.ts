import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { complaint, connectionError } from './complaints.ts'
import { EncodedList } from './encoded-list.ts'
import { accepted, bodyOf, send } from './http.ts'
import type { Server } from './providers.ts'
import type { Line, WireEvent } from './wire.ts'

const CLOSING = ']}'
const EndsInEmptyList = z.string().endsWith(`[${CLOSING}`)

/** How both SDKs throw an error event. */
const StreamError = z.object({ error: z.union([z.string(), z.looseObject({})]) })

/**
 * Runs one request. The SDKs hide keep-alive comments and pings, and lose the body of some HTTP errors, so both
 * are taken from the line beneath them.
 */
export async function* exchange(
  server: Server,
  encoded: EncodedList,
  talk: (line: Line) => AsyncIterable<WireEvent>,
  stop: AbortSignal,
): AsyncGenerator<WireEvent | { type: 'alive' }> {
  const left = new AbortController()
  const signal = AbortSignal.any([stop, left.signal])
  let wake = () => {}
  let failure: unknown

  const fetchWith: Line['fetchWith'] =
    (history) =>
    async (url, { method, headers, body } = {}) => {
      try {
        const opening = EndsInEmptyList.parse(body).slice(0, -CLOSING.length)
        const pieces = [Buffer.from(opening), encoded.encode(history), Buffer.from(CLOSING)]
        const outgoing = { method, headers, body: pieces, signal }
        const answer = await accepted(
          await send(server, url instanceof Request ? url.url : url.toString(), outgoing),
          server,
        )
        // Some gateways answer 200, and put their error where the stream should be.
        if (answer.headers.get('content-type')?.startsWith('application/json'))
          throw complaint(await bodyOf(answer), server)
        const tap = new TransformStream({
          transform(bytes, stream) {
            wake()
            stream.enqueue(bytes)
          },
        })
        return new Response(answer.body?.pipeThrough(tap), { headers: [...answer.headers] })
      } catch (error) {
        failure = error
        throw error
      }
    }

  const events = talk({ fetchWith, signal })[Symbol.asyncIterator]()
  let next: Promise<IteratorResult<WireEvent>> | undefined
  try {
    for (;;) {
      const heard = new Promise<null>((resolve) => (wake = () => resolve(null)))
      const step = await Promise.race([(next ??= events.next()), heard])
      if (step?.done) return
      if (step) next = undefined
      yield step ? step.value : { type: 'alive' }
    }
  } catch (thrown) {
    const error = failure ?? thrown
    if (error instanceof Refusal) throw error
    const said = StreamError.safeParse(error)
    throw said.success ? complaint(said.data, server) : connectionError(error, server, { answered: true })
  } finally {
    left.abort()
  }
}
