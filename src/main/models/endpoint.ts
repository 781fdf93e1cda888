import catalogue from '../../../resources/models.json' with { type: 'json' }
import { Refusal } from '../../shared/errors.ts'
import type { ModelConnection } from '../../shared/setup.ts'
import type { Config } from '../config/config-file.ts'
import type { Environment } from '../config/home.ts'
import type { Keys } from '../config/keys.ts'

export const { openai } = catalogue

export interface Server {
  baseUrl: string
  key: string | null
}

export interface Endpoint extends Server {
  model: string
}

export interface Credentials {
  environment: Environment
  keys: Keys
}

/** A null `baseUrl` is OpenAI. */
export interface Provider {
  baseUrl: string | null
  envKey: string | null
}

export const OPENAI: Provider = { baseUrl: null, envKey: openai.envKey }

export function providerIn({ model_provider: name = 'openai', model_providers: providers = {} }: Config): Provider {
  const provider = Object.hasOwn(providers, name) ? providers[name] : undefined
  if (provider) return { baseUrl: provider.base_url, envKey: provider.env_key ?? null }
  if (name === 'openai') return OPENAI
  throw new Refusal(`config.toml sets model_provider = "${name}", but has no [model_providers.${name}] table.`)
}

export function keyNamesIn({ model_providers: providers = {} }: Config): string[] {
  return [openai.envKey, ...Object.values(providers).flatMap(({ env_key }) => env_key ?? [])]
}

export function serverOf(
  { baseUrl, envKey }: Provider,
  { environment, keys }: Credentials,
): Server & { source: ModelConnection['key'] } {
  const address = (baseUrl ?? (environment['OPENAI_BASE_URL'] || openai.baseUrl)).replace(/\/+$/, '')
  const typed = keys.get(address)
  const exported = envKey ? environment[envKey]?.trim() : undefined
  if (typed) return { baseUrl: address, key: typed, source: 'typed' }
  return exported
    ? { baseUrl: address, key: exported, source: 'environment' }
    : { baseUrl: address, key: null, source: 'none' }
}

export function missingKey({ envKey }: Provider): Refusal {
  return new Refusal(`There is no API key. Set ${envKey} in the environment, or type one in the window's settings.`)
}

/** Flags of a headless run, which win over config.toml. */
export interface Overrides {
  baseUrl?: string
  model?: string
}

export function endpointFor(config: Config, credentials: Credentials, overrides: Overrides): Endpoint {
  const provider = overrides.baseUrl ? { ...OPENAI, baseUrl: overrides.baseUrl } : providerIn(config)
  const { baseUrl, key } = serverOf(provider, credentials)
  if (!key && provider.envKey && !overrides.baseUrl) throw missingKey(provider)
  const model = overrides.model ?? config.model ?? (provider.baseUrl ? undefined : openai.models[0])
  if (!model)
    throw new Refusal(`No model is chosen for ${baseUrl}. Pass --model, or choose one in the window's settings.`)
  return { baseUrl, key, model }
}
