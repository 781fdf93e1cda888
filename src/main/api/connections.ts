import { atField, FieldRefusal, messageOf, Refusal } from '../../shared/errors.ts'
import type { Result } from '../../shared/methods.ts'
import type { ModelChoice, ModelFacts, Preset, ProviderDraft } from '../../shared/models.ts'
import type { Setup } from '../../shared/setup.ts'
import type { Project } from '../../shared/threads.ts'
import { editConfig, readConfig, type Config } from '../config/config-file.ts'
import type { Home } from '../config/home.ts'
import { tokenVariablesIn } from '../mcp/token-variables.ts'
import { presets } from '../models/catalogue.ts'
import { discover } from '../models/discovery.ts'
import { defaultProvider, endpointAt, endpointFor, type Endpoint, type Overrides } from '../models/endpoint.ts'
import { ModelError, type ModelErrorKind } from '../models/errors.ts'
import { listModels } from '../models/model-list.ts'
import type { Model } from '../models/model.ts'
import { openModel } from '../models/open-model.ts'
import { dollarsFor, NO_TOKENS } from '../models/prices.ts'
import { learnProfile, profileOf } from '../models/profile.ts'
import { keyNamesIn, serverFrom, serverNamed, withKey, type Credentials } from '../models/providers.ts'
import { isSaved, providersIn, tableFor, withDefault, withoutProvider } from './saved-providers.ts'

/** Below this, the instructions and a few results fill the window. */
const SMALL_WINDOW = 16_000
/** A local server may have to load the model first. */
const DESCRIBE_MS = 120_000
const FIELD_OF: Partial<Record<ModelErrorKind, keyof ProviderDraft>> = { authentication: 'key', unreachable: 'baseUrl' }

/** Which model a turn talks to. config.toml is read afresh each time, so an edit needs no restart. */
export class Connections {
  keyNames = keyNamesIn({})
  readonly #home: Home
  readonly #credentials: Credentials
  readonly #closing = new AbortController()
  #sample: Promise<{ baseUrl: string; close(): void }> | undefined

  constructor(home: Home, credentials: Credentials) {
    this.#home = home
    this.#credentials = credentials
  }

  #config(): Config {
    const config = readConfig(this.#home)
    this.keyNames = [...keyNamesIn(config), ...tokenVariablesIn(config)]
    return config
  }

  async equip(
    project: Project,
    choice: ModelChoice | null,
    overrides: Overrides,
  ): Promise<{ model: Model; config: Config }> {
    const config = this.#config()
    const endpoint = project.scripted
      ? await this.#sampleEndpoint()
      : endpointFor(config, this.#credentials, choice, overrides)
    return { config, model: await openModel(endpoint) }
  }

  async #sampleEndpoint(): Promise<Endpoint> {
    const { baseUrl } = await (this.#sample ??= import('../sample/server.ts').then(({ startSampleModel }) =>
      startSampleModel(),
    ))
    const server = serverFrom('sample', { base_url: baseUrl }, this.#credentials)
    return { ...endpointAt(server, 'scripted', {}), rates: { input: 0, output: 0 } }
  }

  status(): Pick<Setup, 'presets' | 'providers' | 'defaultModel' | 'configProblem'> {
    const offered = presets.map(({ id, name, api, baseUrl, addressHint, envKey, local, suggestedModels }): Preset => {
      const keyInEnvironment = Boolean(envKey && this.#credentials.environment[envKey]?.trim())
      return { id, name, api, baseUrl, addressHint, envKey, keyInEnvironment, local: Boolean(local), suggestedModels }
    })
    try {
      const config = this.#config()
      const { servers, problem } = providersIn(config, this.#credentials)
      const { model, model_reasoning_effort: effort = null } = config
      const provider = defaultProvider(config)
      const usable = servers.some(({ id, keySource }) => id === provider && keySource !== 'missing')
      return {
        presets: offered,
        providers: servers.map(({ id, name, kind, api, baseUrl, keySource: key }) => {
          const removable = key === 'typed' || isSaved(config, id)
          return { id, name, preset: kind?.id ?? null, api, baseUrl, key, removable }
        }),
        defaultModel: model && usable ? { provider, model, effort } : null,
        configProblem: problem,
      }
    } catch (error) {
      return { presets: offered, providers: [], defaultModel: null, configProblem: messageOf(error) }
    }
  }

  discover(): Promise<Result<'provider/discover'>> {
    return discover(this.#credentials.environment)
  }

  #drafted(draft: ProviderDraft) {
    const { id, table } = tableFor(draft, this.#config(), this.#credentials)
    const server = serverFrom(id, table, this.#credentials)
    return atField('key', () => withKey({ ...server, key: draft.key?.trim() || server.key }))
  }

  async test(draft: ProviderDraft): Promise<string[]> {
    return listModels(this.#drafted(draft)).catch((error: unknown) => {
      const field = error instanceof ModelError && FIELD_OF[error.kind]
      throw field ? new FieldRefusal(field, messageOf(error)) : error
    })
  }

  /** Without a model, the default stays as it is. */
  async connect(draft: ProviderDraft, model?: string): Promise<void> {
    const server = this.#drafted(draft)
    await this.test(draft)
    await editConfig(this.#home, (config) => {
      const { id, table } = tableFor(draft, config, this.#credentials)
      const saved = model
        ? withDefault(config, { provider: id, model, effort: config.model_reasoning_effort ?? null })
        : config
      return { ...saved, model_providers: { ...config.model_providers, [id]: table } }
    })
    const typed = draft.key?.trim()
    if (typed) this.#credentials.keys.set(server.baseUrl, typed)
  }

  async remove(provider: string): Promise<void> {
    const config = this.#config()
    const { servers } = providersIn(config, this.#credentials)
    const server = servers.find(({ id }) => id === provider)
    if (!isSaved(config, provider) && server?.keySource !== 'typed')
      throw new Refusal(
        server
          ? `${server.name} is known only by ${server.envKey} in the environment. Unset that to remove it.`
          : `There is no provider "${provider}".`,
      )
    await editConfig(this.#home, (latest) => withoutProvider(latest, provider, defaultProvider(latest) === provider))
    const shared = servers.some(
      ({ id, baseUrl }) => id !== provider && baseUrl === server?.baseUrl && isSaved(config, id),
    )
    if (server && !shared) this.#credentials.keys.delete(server.baseUrl)
  }

  async list(provider: string): Promise<string[]> {
    return listModels(withKey(serverNamed(this.#config(), provider, this.#credentials)))
  }

  /** A server that cannot be asked leaves what the catalogue knows. */
  async describe(provider: string, model: string): Promise<ModelFacts> {
    const config = this.#config()
    const endpoint = endpointAt(serverNamed(config, provider, this.#credentials), model, config)
    const patience = AbortSignal.timeout(DESCRIBE_MS)
    const profile = await learnProfile(endpoint, AbortSignal.any([this.#closing.signal, patience])).catch(
      (error: unknown) => {
        if (error instanceof ModelError) return profileOf(endpoint)
        throw error
      },
    )
    const { tokens, howToRaise } = profile.window
    return {
      efforts: profile.efforts,
      contextWindow: tokens,
      warning:
        tokens && tokens < SMALL_WINDOW
          ? `A context window of ${tokens.toLocaleString('en')} tokens is too small to work in. ${howToRaise}`
          : null,
      priced: (await dollarsFor(NO_TOKENS, profile)) !== null,
    }
  }

  async setDefault(choice: ModelChoice): Promise<void> {
    serverNamed(this.#config(), choice.provider, this.#credentials)
    await editConfig(this.#home, (config) => withDefault(config, choice))
  }

  async close(): Promise<void> {
    this.#closing.abort()
    const sample = await this.#sample
    sample?.close()
  }
}
