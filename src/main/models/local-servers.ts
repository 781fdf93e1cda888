import * as z from 'zod'
import type { Effort } from '../../shared/models.ts'
import { presets, type Local, type ServerKind } from './catalogue.ts'
import { bodyOf, fetchBody, send } from './http.ts'
import { ModelError } from './model.ts'
import { rootOf, type Server } from './providers.ts'

/** What a running server says of one model. */
export interface Served {
  window?: number | undefined
  efforts?: Effort[] | undefined
}

interface OwnApi {
  /** Undefined when the server has no such page. */
  get: <Value>(path: string, schema: z.ZodType<Value>) => Promise<Value | undefined>
  post: (path: string, body: object) => Promise<unknown>
}

interface Inspector {
  /** One GET that only this kind of server answers so. */
  recognise(api: OwnApi): Promise<unknown>
  inspect(api: OwnApi, model: string): Promise<Served>
}

const tokens = z.int().positive().optional().catch(undefined)

const OllamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) })
const OllamaModel = z.object({ capabilities: z.array(z.string()) })
const ollamaLoaded = ({ get }: OwnApi) => get('/api/ps', OllamaLoaded)

const LmStudioInstance = z.object({ id: z.string(), config: z.object({ context_length: tokens }) })
const LmStudioModels = z.object({
  models: z.array(z.object({ key: z.string(), loaded_instances: z.array(LmStudioInstance) })),
})
const lmStudioModels = ({ get }: OwnApi) => get('/api/v1/models', LmStudioModels)

const LlamaModel = z.object({
  id: z.string(),
  owned_by: z.literal('llamacpp'),
  meta: z.object({ n_ctx: tokens }).nullish(),
})
const llamaModels = ({ get }: OwnApi) => get('/v1/models', z.object({ data: z.array(LlamaModel).min(1) }))

const inspectors: Record<Local['inspector'], Inspector> = {
  ollama: {
    recognise: ollamaLoaded,
    async inspect(api, model) {
      // Loaded even if it is running: another program may have given it a length that these requests would not get.
      const [shown] = await Promise.all([api.post('/api/show', { model }), api.post('/api/generate', { model })])
      const names = [model, `${model}:latest`].map((name) => name.toLowerCase())
      const loaded = (await ollamaLoaded(api))?.models.find(({ name }) => names.includes(name.toLowerCase()))
      const thinks = OllamaModel.safeParse(shown).data?.capabilities.includes('thinking')
      return { window: loaded?.context_length, efforts: thinks ? ['low', 'medium', 'high'] : [] }
    },
  },
  lmstudio: {
    recognise: lmStudioModels,
    async inspect(api, model) {
      const instanceIn = ({ models }: z.infer<typeof LmStudioModels>) =>
        models.flatMap((each) => each.loaded_instances).find(({ id }) => id === model) ??
        models.find(({ key }) => key === model)?.loaded_instances[0]
      let listed = await lmStudioModels(api)
      if (listed && !instanceIn(listed)) {
        await api.post('/api/v1/models/load', { model })
        listed = await lmStudioModels(api)
      }
      return { window: listed && instanceIn(listed)?.config.context_length }
    },
  },
  llamacpp: {
    recognise: llamaModels,
    async inspect(api, model) {
      const { data = [] } = (await llamaModels(api)) ?? {}
      // With one model, it answers to any name.
      return { window: (data.length === 1 ? data[0] : data.find(({ id }) => id === model))?.meta?.n_ctx }
    },
  },
}

function ownApi(server: Server, signal: AbortSignal): OwnApi {
  return {
    async get(path, schema) {
      return schema.safeParse(await bodyOf(await send(server, rootOf(server) + path, { signal }))).data
    },
    post(path, body) {
      const headers = { 'content-type': 'application/json' }
      return fetchBody(server, rootOf(server) + path, { method: 'POST', headers, body: JSON.stringify(body), signal })
    },
  }
}

const RECOGNITION_MS = 2000

/** Which local preset answers at an address, if any. Throws when nothing can be reached there. */
export async function recognise(server: Server, signal: AbortSignal): Promise<ServerKind | undefined> {
  const patience = AbortSignal.timeout(RECOGNITION_MS)
  const api = ownApi(server, AbortSignal.any([signal, patience]))
  const probes = presets.map(async (kind) => {
    try {
      return kind.local && (await inspectors[kind.local.inspector].recognise(api)) ? kind : undefined
    } catch (error) {
      if (error instanceof ModelError && (patience.aborted || error.kind !== 'unreachable')) return undefined
      throw error
    }
  })
  return (await Promise.all(probes)).find(Boolean)
}

/** May load the model, which can take minutes. */
export function inspect(server: Server, { inspector }: Local, model: string, signal: AbortSignal): Promise<Served> {
  return inspectors[inspector].inspect(ownApi(server, signal), model)
}
