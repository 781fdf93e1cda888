import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Params } from '../../shared/methods.ts'
import type { ModelConnection } from '../../shared/setup.ts'
import type { Project } from '../../shared/threads.ts'
import { BaseUrl, editConfig, readConfig, type Config } from '../config/config-file.ts'
import type { Home } from '../config/home.ts'
import { describeIssues } from '../config/text.ts'
import {
  endpointFor,
  keyNamesIn,
  missingKey,
  OPENAI,
  providerIn,
  serverOf,
  type Credentials,
  type Overrides,
  type Provider,
  type Server,
} from '../models/endpoint.ts'
import type { Model } from '../models/model.ts'
import { listModels } from '../models/openai-client.ts'
import { responsesModel } from '../models/responses.ts'

const sameAddress = (a: string, b: string): boolean => a.replace(/\/+$/, '') === b.replace(/\/+$/, '')

function entryFor({ model_providers: providers = {} }: Config, baseUrl: string) {
  return Object.entries(providers).find(([, provider]) => sameAddress(provider.base_url, baseUrl))
}

function withProvider(config: Config, baseUrl: string | null): Config {
  if (!baseUrl) return { ...config, model_provider: 'openai' }
  const known = entryFor(config, baseUrl)?.[0]
  if (known) return { ...config, model_provider: known }
  const stem = new URL(baseUrl).host.replace(/\W+/g, '-')
  let name = stem
  for (let n = 2; name === 'openai' || config.model_providers?.[name]; n++) name = `${stem}-${n}`
  return {
    ...config,
    model_provider: name,
    model_providers: { ...config.model_providers, [name]: { base_url: baseUrl } },
  }
}

/** Which model a turn talks to. config.toml is read afresh each time, so an edit needs no restart. */
export class Connections {
  keyNames = keyNamesIn({})
  readonly #home: Home
  readonly #credentials: Credentials
  #sample: Promise<{ baseUrl: string; close(): void }> | undefined

  constructor(home: Home, credentials: Credentials) {
    this.#home = home
    this.#credentials = credentials
  }

  async equip(project: Project, overrides: Overrides): Promise<{ model: Model; config: Config }> {
    const config = readConfig(this.#home)
    this.keyNames = keyNamesIn(config)
    if (!project.scripted) return { config, model: responsesModel(endpointFor(config, this.#credentials, overrides)) }
    const { baseUrl } = await (this.#sample ??= import('../sample/server.ts').then(({ startSampleModel }) =>
      startSampleModel(),
    ))
    return { config, model: responsesModel({ baseUrl, key: null, model: 'scripted' }) }
  }

  status(): { connection: ModelConnection | null; configProblem: string | null } {
    try {
      const config = readConfig(this.#home)
      const provider = providerIn(config)
      const { source } = serverOf(provider, this.#credentials)
      const usable = config.model && (source !== 'none' || !provider.envKey)
      return {
        connection: usable && config.model ? { baseUrl: provider.baseUrl, model: config.model, key: source } : null,
        configProblem: null,
      }
    } catch (error) {
      return { connection: null, configProblem: messageOf(error) }
    }
  }

  #provider(typed: string | null): Provider {
    if (typed === null) return OPENAI
    const baseUrl = BaseUrl.safeParse(typed.trim())
    if (!baseUrl.success) throw new Refusal(`The base URL ${describeIssues(baseUrl.error)}.`)
    // OpenAI's key goes to another server only where config.toml says so.
    return { baseUrl: baseUrl.data, envKey: entryFor(readConfig(this.#home), baseUrl.data)?.[1].env_key ?? null }
  }

  #server(provider: Provider, typedKey: string | null): Server {
    const known = serverOf(provider, this.#credentials)
    const key = typedKey?.trim() || known.key
    if (!key && provider.envKey) throw missingKey(provider)
    return { baseUrl: known.baseUrl, key }
  }

  list({ baseUrl, key }: Params<'model/list'>): Promise<string[]> {
    return listModels(this.#server(this.#provider(baseUrl), key))
  }

  async connect({ baseUrl, key, model }: Params<'model/connect'>): Promise<void> {
    const provider = this.#provider(baseUrl)
    const server = this.#server(provider, key)
    await listModels(server)
    await editConfig(this.#home, (config) => withProvider({ ...config, model }, provider.baseUrl))
    if (key?.trim()) this.#credentials.keys.set(server.baseUrl, key.trim())
  }

  async close(): Promise<void> {
    const sample = await this.#sample
    sample?.close()
  }
}
