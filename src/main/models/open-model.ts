import type { Api } from '../../shared/models.ts'
import { leaveOut, refusesSchema } from './chatgpt/requests.ts'
import { blamingSearch } from './complaints.ts'
import { EncodedList } from './encoded-list.ts'
import type { Endpoint } from './endpoint.ts'
import { exchange, type Wire } from './exchange.ts'
import { firstLessons, learnFrom, type Lessons } from './lessons.ts'
import { ModelError, type Model, type ModelEvent, type ModelRequest } from './model.ts'
import { dollarsFor, NO_TOKENS, usageOf } from './prices.ts'
import { learnProfile, searchesItself, type Profile } from './profile.ts'
import { settle } from './settle.ts'

/** Start-up pays only for the SDK in use. */
const wires: Record<Api, () => Promise<{ wire: Wire }>> = {
  responses: () => import('./responses.ts'),
  chat: () => import('./chat.ts'),
  anthropic: () => import('./anthropic.ts'),
}

/** A local server may have to load the model before it can tell its window, however short the idle timer is. */
const LEAST_PATIENCE_MS = 120_000

/** A local server holds every response to a schema, so that the model could call no tool. It is asked in words. */
function withSchemaInWords({ outputSchema, ...request }: ModelRequest): ModelRequest {
  if (!outputSchema) return request
  const rule = `Your final message must be only JSON, without a code fence, that fits this schema:\n${JSON.stringify(outputSchema)}`
  return { ...request, instructions: `${request.instructions}\n\n${rule}` }
}

export async function openModel(endpoint: Endpoint): Promise<Model> {
  const { server, model: name } = endpoint
  const origin = `${server.plan ? 'plan' : server.api} ${server.baseUrl} ${name}`
  const { wire } = await wires[server.api]()
  const encoded = new EncodedList()
  let known: { profile: Profile; talk: ReturnType<Wire> } | undefined
  let learned: Lessons | undefined

  async function learn(signal: AbortSignal) {
    if (known) return known
    const patience = AbortSignal.timeout(Math.max(server.idleTimeoutMs, LEAST_PATIENCE_MS))
    const profile = await learnProfile(endpoint, AbortSignal.any([signal, patience])).finally(() => {
      signal.throwIfAborted()
      if (patience.aborted) throw new ModelError('transient', `${server.baseUrl} took too long to load ${name}.`)
    })
    return (known ??= { profile, talk: wire(profile, origin) })
  }

  const model: Model = {
    name,
    origin,
    server: server.baseUrl,
    searches: searchesItself(endpoint),
    maxRetries: server.maxRetries,
    window: async (signal) => (await learn(signal)).profile.window,
    async priced(signal) {
      const { profile } = await learn(signal)
      return profile.kind?.quirks.reportsCost ?? (await dollarsFor(NO_TOKENS, profile)) !== null
    },
    async *stream(request, signal): AsyncGenerator<ModelEvent> {
      const { profile, talk } = await learn(signal)
      const asked = profile.kind?.local || refusesSchema(server) ? withSchemaInWords(request) : request
      const lessons = learned ?? firstLessons(profile.family)
      const events = exchange(server, encoded, (connect) => talk(asked, connect, lessons), signal)
      const tools = request.tools.map((tool) => tool.name)
      let [searches, began] = [0, false]
      try {
        for await (const event of settle(events, tools)) {
          began = true
          if (event.type === 'delta') yield event
          else if (event.type === 'output') {
            if (event.part.type === 'search') searches++
            yield { type: 'output', output: { kind: 'output', origin, raw: event.raw, part: event.part } }
          } else {
            const { tokens, ...ending } = event
            yield { ...ending, usage: await usageOf(tokens, profile, searches) }
          }
        }
      } catch (error) {
        // To ask again after an output could run a call twice.
        const lesson = began ? undefined : learnFrom(error, lessons)
        learned = lesson ?? learned
        if (lesson || (!began && server.plan && leaveOut(error, server.plan.unsupported)))
          return yield* model.stream(request, signal)
        throw request.webSearch ? blamingSearch(error) : error
      }
    },
  }
  return model
}
