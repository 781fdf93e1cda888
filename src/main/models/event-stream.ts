import { createParser, type EventSourceMessage } from 'eventsource-parser'
import * as z from 'zod'
import { jsonObjectIn } from '../../shared/json.ts'
import { attempt } from '../system/attempt.ts'
import { complaint } from './complaints.ts'
import type { WireEvent } from './exchange.ts'
import { ModelError } from './model.ts'
import type { Server } from './providers.ts'

/** `marked`: with `[DONE]`, or as one whole body. `closed`: without a word. `broken`: with an error. */
export type StreamEnd = 'marked' | 'closed' | 'broken'

/** Puts one API's events together. */
export interface Answer {
  add(event: Record<string, unknown>): Iterable<WireEvent>
  /** Null until the server has said that the response is over. Then, how long to wait for it to say more. */
  readonly lingerMs: number | null
  /** What is still open, and `done` if the response is whole. */
  finish(end: StreamEnd): Iterable<WireEvent>
}

const DONE = '[DONE]'
const list = z.array(z.unknown())
const Unstreamed = z.union([z.object({ choices: list }), z.object({ output: list }), z.object({ content: list })])

/** Goes by what comes, since the content type may be missing or wrong, and a server may not stream at all. */
async function* messagesIn(response: Response, server: Server): AsyncGenerator<EventSourceMessage, void> {
  const messages: EventSourceMessage[] = []
  const parser = createParser({ onEvent: (message) => messages.push(message) })
  const decoder = new TextDecoder()
  let unstreamed: string | null = ''
  for await (const bytes of response.body ?? []) {
    const text = decoder.decode(bytes, { stream: true })
    parser.feed(text)
    unstreamed = unstreamed === null || messages.length > 0 ? null : unstreamed + text
    yield* messages.splice(0)
  }
  // The last event may lack its blank line.
  parser.feed('\n\n')
  yield* messages
  if (messages.length > 0 || !unstreamed?.replace(/^:.*/gm, '').trim()) return
  const data = unstreamed
  const body = attempt((): unknown => JSON.parse(data)) ?? data
  if (!Unstreamed.safeParse(body).success) throw complaint(body, server)
  yield* [{ data }, { data: DONE }]
}

function eventIn({ event: name, data }: EventSourceMessage, server: Server): Record<string, unknown> | undefined {
  const event = jsonObjectIn(data)
  if (name === 'error' || event?.['type'] === 'error' || event?.['error']) throw complaint(event ?? data, server)
  if (event) return { type: name, ...event }
  // To skip a garbled event would take a piece out of a call. A bare word is some server's keep-alive.
  if (data.includes('{')) throw new ModelError('transient', `${server.baseUrl} sent an event that is not JSON.`)
  return undefined
}

function within<Value>(ms: number, promise: Promise<Value>): Promise<Value | undefined> {
  const late = Promise.withResolvers<undefined>()
  const timer = setTimeout(() => late.resolve(undefined), ms)
  return Promise.race([promise, late.promise]).finally(() => clearTimeout(timer))
}

/** Reads on after the end, or the connection could not be used again; but some servers never close it. */
export async function* readAnswer(response: Response, server: Server, answer: Answer): AsyncGenerator<WireEvent> {
  const messages = messagesIn(response, server)
  let end: StreamEnd = 'closed'
  let heard = performance.now()
  try {
    for (;;) {
      const { lingerMs } = answer
      const coming = messages.next()
      const next = await (lingerMs === null ? coming : within(heard + lingerMs - performance.now(), coming))
      if (!next?.value) break
      if (next.value.data.trim() === DONE) {
        end = 'marked'
        break
      }
      const event = eventIn(next.value, server)
      if (!event || event['type'] === 'ping') continue
      yield* answer.add(event)
      heard = performance.now()
    }
  } catch (error) {
    if (answer.lingerMs === null) {
      yield* answer.finish('broken')
      throw error
    }
  }
  yield* answer.finish(end)
}
