import type { Api } from '../../shared/models.ts'
import { EncodedList } from './encoded-list.ts'
import type { Endpoint } from './endpoint.ts'
import { ModelError } from './errors.ts'
import { exchange } from './exchange.ts'
import { blamingSearch, searchesItself } from './hosted-search.ts'
import type { Model, ModelEvent, ModelRequest } from './model.ts'
import { usageOf } from './prices.ts'
import { learnProfile, type Profile } from './profile.ts'
import type { Wire, WireEvent } from './wire.ts'

/** Start-up pays only for the SDK in use. */
const wires: Record<Api, () => Promise<{ wire: Wire }>> = {
  responses: () => import('./responses.ts'),
  chat: () => import('./chat.ts'),
  anthropic: () => import('./anthropic.ts'),
}

/** A local server may have to load the model before it can tell its window, however short the idle timer is. */
const LEAST_PATIENCE_MS = 120_000
const GRACE_MS = 1000

/** A local server holds every response to a schema, so that the model could call no tool. It is asked in words. */
function withSchemaInWords({ outputSchema, ...request }: ModelRequest): ModelRequest {
  if (!outputSchema) return request
  const rule = `Your final message must be only JSON, without a code fence, that fits this schema:\n${JSON.stringify(outputSchema)}`
  return { ...request, instructions: `${request.instructions}\n\n${rule}` }
}

export async function openModel(endpoint: Endpoint): Promise<Model> {
  const { server, model: name } = endpoint
  const origin = `${server.api} ${server.baseUrl} ${name}`
  const { wire } = await wires[server.api]()
  const encoded = new EncodedList()
  let known: { profile: Profile; talk: ReturnType<Wire> } | undefined

  async function learn(signal: AbortSignal) {
    if (known) return known
    const patience = AbortSignal.timeout(Math.max(server.idleTimeoutMs, LEAST_PATIENCE_MS))
    const profile = await learnProfile(endpoint, AbortSignal.any([signal, patience])).finally(() => {
      signal.throwIfAborted()
      if (patience.aborted) throw new ModelError('transient', `${server.baseUrl} took too long to load ${name}.`)
    })
    return (known ??= { profile, talk: wire(profile, origin) })
  }

  return {
    name,
    origin,
    server: server.baseUrl,
    searches: searchesItself(endpoint),
    idleTimeoutMs: server.idleTimeoutMs,
    maxRetries: server.maxRetries,
    window: async (signal) => (await learn(signal)).profile.window,
    async *stream(request, signal): AsyncGenerator<ModelEvent> {
      const { profile, talk } = await learn(signal)
      let done: Extract<WireEvent, { type: 'done' }> | undefined
      // Read on after the end, or the connection could not be used again; but some servers never close it.
      const enough = new AbortController()
      let searches = 0
      let grace: NodeJS.Timeout | undefined
      try {
        for await (const event of exchange(
          server,
          encoded,
          (line) => talk(profile.kind?.local ? withSchemaInWords(request) : request, line),
          AbortSignal.any([signal, enough.signal]),
        )) {
          signal.throwIfAborted()
          if (event.type === 'output' && event.part.type === 'search') searches++
          if (event.type === 'done') {
            done = event
            grace ??= setTimeout(() => enough.abort(), Math.min(GRACE_MS, server.idleTimeoutMs / 2))
          } else if (event.type !== 'output') yield event
          else yield { type: 'output', output: { kind: 'output', origin, raw: event.raw, part: event.part } }
        }
      } catch (error) {
        signal.throwIfAborted()
        if (!done) throw request.webSearch ? blamingSearch(error) : error
      } finally {
        clearTimeout(grace)
      }
      signal.throwIfAborted()
      if (!done) throw new ModelError('transient', `${server.baseUrl} ended its answer before it was complete.`)
      yield { type: 'done', usage: await usageOf(done.tokens, profile, searches), cutShort: done.cutShort }
    },
  }
}
