import { CHATGPT } from '../../shared/chatgpt.ts'
import { Refusal } from '../../shared/errors.ts'
import type { Api } from '../../shared/models.ts'
import { BaseUrl, type Config, type ProviderTable } from '../config/config-file.ts'
import { isKey, keyFor, type Credentials as KeySources, type FoundKey } from '../config/keys.ts'
import type { Environment } from '../system/environment.ts'
import { describeIssues } from '../system/text.ts'
import { hostedAt, presetNamed, presets, type ServerKind } from './catalogue.ts'
import { signedOut, type Plan } from './chatgpt/plan.ts'
import { authenticates, extrasOf, problemWith, type RequestExtras } from '../config/request-extras.ts'

export interface Credentials extends KeySources {
  plan?: Plan
}

/** A provider with every default filled in. */
export interface Server extends FoundKey {
  id: string
  name: string
  api: Api
  baseUrl: string
  /** Whose quirks and prices apply. */
  kind: ServerKind | undefined
  idleTimeoutMs: number
  maxRetries: number
  /** What its table says about a web search of its own. */
  hostedSearch: boolean | undefined
  extras: RequestExtras
  /** It is raised only once the server is used, since a copied config has providers that never are. */
  problem: Refusal | null
  /** Names the user's proxy. */
  environment: Environment
  /** Gives the tokens that stand for a key. `unsupported` gathers the parameters that it has refused. */
  plan?: Plan & { unsupported: Set<string> }
}

export function addressOf(text: string, label: string): string {
  const address = BaseUrl.safeParse(text.trim())
  if (!address.success) throw new Refusal(`${label} ${describeIssues(address.error)}.`)
  return address.data.replace(/\/+$/, '')
}

/** Where Anthropic's paths and a local server's own API start. */
export const rootOf = ({ baseUrl }: Server): string => baseUrl.replace(/\/v1$/, '')

function usualAddress({ baseUrl, baseUrlVariable: variable }: ServerKind, environment: Environment): string | null {
  const moved = variable && environment[variable]
  return moved ? addressOf(moved, variable) : baseUrl
}

/** Where scripts for Codex put OpenAI's key. */
const CODEX_KEY = 'CODEX_API_KEY'

export function serverFrom(id: string, table: ProviderTable, credentials: Credentials): Server {
  const { environment } = credentials
  const preset = presetNamed(table.preset ?? id)
  if (table.preset && !preset)
    throw new Refusal(`There is no preset "${table.preset}". There are: ${presets.map((each) => each.id).join(', ')}.`)
  const usual = preset ? usualAddress(preset, environment) : null
  const baseUrl = table.base_url?.replace(/\/+$/, '') ?? usual
  if (!baseUrl) throw new Refusal(`config.toml needs a [model_providers.${id}] table with a base_url.`)

  const hosted = hostedAt(baseUrl)
  // A preset's key goes to another address only where config.toml says so.
  const owner = table.requires_openai_auth ? presetNamed('openai') : baseUrl === usual ? preset : hosted
  const extras = extrasOf(table, environment)
  const implied =
    owner?.id === 'openai' && !environment['OPENAI_API_KEY'] && environment[CODEX_KEY] ? CODEX_KEY : owner?.envKey
  const envKey = table.env_key ?? (authenticates(extras) ? null : implied) ?? null
  const kind = hosted ?? (preset?.local || (table.preset && table.base_url) ? preset : undefined)
  return {
    id,
    name: table.name || ((preset ?? hosted)?.name ?? id),
    api: table.wire_api ?? (preset ?? hosted)?.api ?? 'responses',
    baseUrl,
    kind,
    ...keyFor(baseUrl, envKey, credentials),
    idleTimeoutMs: table.stream_idle_timeout_ms ?? 300_000,
    maxRetries: table.stream_max_retries ?? 8,
    hostedSearch: table.hosted_web_search,
    extras,
    problem: problemWith(id, table, extras),
    environment,
  }
}

export function tableOf({ model_providers: tables = {} }: Config, id: string): ProviderTable | undefined {
  return Object.hasOwn(tables, id) ? tables[id] : undefined
}

/** The plan has OpenAI's tools, and no fee for a search. */
const PLAN_KIND: ServerKind = {
  ...{ id: CHATGPT, name: 'ChatGPT plan', api: 'responses', baseUrl: null, addressHint: null, envKey: null },
  ...{ suggestedModels: [], hostedSearch: { dollars: 0 }, quirks: { freeformTools: true } },
}

/** Of its table only these count, so that no setting changes where its tokens go. */
function planServer(plan: Plan, table: ProviderTable = {}, credentials: Credentials): Server {
  const { stream_idle_timeout_ms, stream_max_retries, hosted_web_search } = table
  const own = { base_url: plan.service.baseUrl, stream_idle_timeout_ms, stream_max_retries, hosted_web_search }
  return {
    ...serverFrom(CHATGPT, own, credentials),
    ...{ name: PLAN_KIND.name, kind: PLAN_KIND, envKey: null, key: null },
    keySource: plan.record.read().tokens ? 'plan' : 'missing',
    plan: { ...plan, unsupported: new Set() },
  }
}

function planProblem(config: Config): Refusal | null {
  if (config.forced_login_method === 'api')
    return new Refusal(
      'config.toml has forced_login_method = "api", so the ChatGPT plan is not used. Choose another provider.',
    )
  const isMoved = (url?: string): boolean =>
    url !== undefined && !/^https:\/\/(chatgpt|api\.openai)\.com(\/|$)/.test(url)
  const moved = (['chatgpt_base_url', 'openai_base_url'] as const).find((key) => isMoved(config[key]))
  const key = config['forced_chatgpt_workspace_id'] ? 'forced_chatgpt_workspace_id' : moved
  return key
    ? new Refusal(
        `Warrant cannot hold a ChatGPT plan to ${key} in config.toml. Remove that, or choose another provider.`,
      )
    : null
}

function openAiServer(config: Config, table: ProviderTable | undefined, credentials: Credentials): Server {
  const { openai_base_url: base_url, forced_login_method: method } = config
  const server = serverFrom(
    'openai',
    { ...(base_url && { base_url, requires_openai_auth: true }), ...table },
    credentials,
  )
  const forced =
    'config.toml has forced_login_method = "chatgpt", so no API key is used. Run `warrant login --default`.'
  return method === 'chatgpt' ? { ...server, problem: new Refusal(forced) } : server
}

export function serverNamed(config: Config, id: string, credentials: Credentials): Server {
  const table = tableOf(config, id)
  // With an address, the table is a provider like any other, and gets no token.
  if (id === CHATGPT && credentials.plan && !table?.base_url)
    return { ...planServer(credentials.plan, table, credentials), problem: planProblem(config) }
  if (id === 'openai') return openAiServer(config, table, credentials)
  if (!table && !presetNamed(id))
    throw new Refusal(`There is no provider "${id}". Choose another, or add [model_providers.${id}] to config.toml.`)
  return serverFrom(id, table ?? {}, credentials)
}

export function withKey(server: Server): Server {
  if (server.problem) throw server.problem
  if (server.plan && server.api !== 'responses') throw new Refusal('A ChatGPT plan speaks only the Responses API.')
  if (server.plan && server.keySource === 'missing') throw signedOut()
  if (server.key && !isKey(server.key))
    throw new Refusal('The API key holds a space or a character that no key has. Copy it again.')
  if (!server.key && server.keySource === 'missing')
    throw new Refusal(
      `There is no API key. Set ${server.envKey} in the environment, or type one in the window's settings.${server.id === 'openai' ? ' With a ChatGPT plan, run `warrant login`.' : ''}`,
    )
  return server
}

export function keyNamesIn({ model_providers: tables = {}, search_service: search }: Config): string[] {
  const names = [
    CODEX_KEY,
    ...presets.map(({ envKey }) => envKey),
    ...[...Object.values(tables), search].map((table) => table?.env_key),
    ...Object.values(tables).flatMap((table) => Object.values(table.env_http_headers ?? {})),
  ]
  // A header may tell who is asking, and commands need to know that too.
  return [...new Set(names.flatMap((name) => name ?? []))].filter((name) => !/^(USER|LOGNAME|HOME|PATH)$/.test(name))
}
