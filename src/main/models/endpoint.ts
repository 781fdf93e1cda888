import { Refusal } from '../../shared/errors.ts'
import type { Api, Effort, ModelChoice } from '../../shared/models.ts'
import type { Config, Rates } from '../config/config-file.ts'
import { familyOf, hostedAt, presetNamed } from './catalogue.ts'
import { serverFrom, serverNamed, withKey, type Credentials, type Server } from './providers.ts'

/** Flags of a headless run. They win over the thread's choice, which wins over config.toml. */
export interface Overrides {
  baseUrl?: string
  api?: Api
  model?: string
  contextWindow?: number
  provider?: string
  effort?: Effort
  /** The local server that `oss_provider` names. */
  oss?: boolean
}

/** A model at a server, with what the user has set for it. */
export interface Endpoint {
  server: Server
  model: string
  effort: Effort | null
  contextWindow: number | null
  rates: Rates | null
  /** A hosted search may open live pages, which no host approval sees. */
  liveSearch: boolean
}

/** The provider whose SDK speaks each API. It is used when none is named, and its key serves `--base-url`. */
const MAKERS: Record<Api, string> = { responses: 'openai', chat: 'openai', anthropic: 'anthropic' }

export const defaultProvider = (config: Config, api: Api = 'responses'): string => config.model_provider ?? MAKERS[api]

/** The model that Codex runs on each local server, unless it is told another. */
const OPEN_MODELS: Record<string, string> = { ollama: 'gpt-oss:20b', lmstudio: 'openai/gpt-oss-20b' }

/** A server given by its address alone needs no key. */
function serverAt(baseUrl: string, chosen: Api | undefined, credentials: Credentials): Server {
  const api = chosen ?? hostedAt(baseUrl)?.api ?? 'responses'
  const table = {
    base_url: baseUrl,
    wire_api: api,
    env_key: (hostedAt(baseUrl) ?? presetNamed(MAKERS[api]))?.envKey ?? undefined,
  }
  const server = serverFrom(baseUrl, table, credentials)
  return server.key ? server : { ...server, keySource: 'none' }
}

/** An Azure address that names a deployment has no Responses API below it. */
function apiFor({ api, kind, baseUrl }: Server, model: string): Api {
  const hasResponses = kind?.api === 'responses' && !baseUrl.includes('/deployments/')
  return api === 'chat' && hasResponses && familyOf(model).needsResponses ? 'responses' : api
}

export function endpointAt(server: Server, model: string, config: Config): Endpoint {
  const { model_prices: prices = {} } = config
  return {
    server: { ...server, api: apiFor(server, model) },
    model,
    effort: null,
    // The window in config.toml is that of the model beside it, not of whichever a thread has chosen.
    contextWindow: (config.model ?? model) === model ? (config.model_context_window ?? null) : null,
    rates: server.plan ? { input: 0, output: 0 } : (Object.hasOwn(prices, model) && prices[model]) || null,
    liveSearch: config.web_search === 'live',
  }
}

export function endpointFor(
  config: Config,
  credentials: Credentials,
  own: ModelChoice | null,
  { baseUrl, api, oss, ...overrides }: Overrides,
): Endpoint {
  const provider = oss ? (config.oss_provider ?? 'ollama') : overrides.provider
  const choice = provider && provider !== own?.provider ? null : own
  const named = baseUrl
    ? serverAt(baseUrl, api, credentials)
    : serverNamed(config, provider ?? choice?.provider ?? defaultProvider(config, api), credentials)
  const server = withKey({ ...named, api: api ?? named.api })
  const usual = () => server.plan?.record.read().models[0]?.name ?? presetNamed(server.id)?.suggestedModels[0]
  const model = overrides.model ?? choice?.model ?? (oss ? OPEN_MODELS[server.id] : config.model) ?? usual()
  if (!model)
    throw new Refusal(`No model is chosen for ${server.baseUrl}. Pass --model, or choose one in the window's settings.`)
  const endpoint = endpointAt(server, model, config)
  return {
    ...endpoint,
    effort: overrides.effort ?? (choice ? choice.effort : (config.model_reasoning_effort ?? null)),
    contextWindow: overrides.contextWindow ?? endpoint.contextWindow,
  }
}
