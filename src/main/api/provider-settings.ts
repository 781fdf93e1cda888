import { atField, FieldRefusal, messageOf, Refusal } from '../../shared/errors.ts'
import type { Result } from '../../shared/methods.ts'
import type { ModelChoice, ModelFacts, ProviderDraft } from '../../shared/models.ts'
import { editConfig, readConfig } from '../config/config-file.ts'
import type { Credentials } from '../config/keys.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { discover } from '../models/discovery.ts'
import { defaultProvider, endpointAt } from '../models/endpoint.ts'
import { ModelError, type ModelErrorKind } from '../models/model.ts'
import { listModels } from '../models/model-list.ts'
import { dollarsFor, NO_TOKENS } from '../models/prices.ts'
import { learnProfile, profileOf } from '../models/profile.ts'
import { serverFrom, serverNamed, withKey } from '../models/providers.ts'
import { isSaved, providersIn, tableFor, withDefault, withoutProvider } from './saved-providers.ts'

/** Below this, the instructions and a few results fill the window. */
const SMALL_WINDOW = 16_000
/** A local server may have to load the model first. */
const DESCRIBE_MS = 120_000
const FIELD_OF: Partial<Record<ModelErrorKind, keyof ProviderDraft>> = { authentication: 'key', unreachable: 'baseUrl' }

/** What the user does with providers in the settings: finds, tries, saves and removes them. */
export class ProviderSettings {
  readonly #warrantHome: WarrantHome
  readonly #credentials: Credentials
  readonly #closing = new AbortController()

  constructor(warrantHome: WarrantHome, credentials: Credentials) {
    this.#warrantHome = warrantHome
    this.#credentials = credentials
  }

  discover(): Promise<Result<'provider/discover'>> {
    return discover(this.#credentials.environment)
  }

  #drafted(draft: ProviderDraft) {
    const { id, table } = tableFor(draft, readConfig(this.#warrantHome), this.#credentials)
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
    await editConfig(this.#warrantHome, (config) => {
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
    const config = readConfig(this.#warrantHome)
    const { servers } = providersIn(config, this.#credentials)
    const server = servers.find(({ id }) => id === provider)
    if (!isSaved(config, provider) && server?.keySource !== 'typed')
      throw new Refusal(
        server
          ? `${server.name} is known only by ${server.envKey} in the environment. Unset that to remove it.`
          : `There is no provider "${provider}".`,
      )
    await editConfig(this.#warrantHome, (latest) =>
      withoutProvider(latest, provider, defaultProvider(latest) === provider),
    )
    const shared = servers.some(
      ({ id, baseUrl }) => id !== provider && baseUrl === server?.baseUrl && isSaved(config, id),
    )
    if (server && !shared) this.#credentials.keys.delete(server.baseUrl)
  }

  async list(provider: string): Promise<string[]> {
    return listModels(withKey(serverNamed(readConfig(this.#warrantHome), provider, this.#credentials)))
  }

  /** A server that cannot be asked leaves what the catalogue knows. */
  async describe(provider: string, model: string): Promise<ModelFacts> {
    const config = readConfig(this.#warrantHome)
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
    serverNamed(readConfig(this.#warrantHome), choice.provider, this.#credentials)
    await editConfig(this.#warrantHome, (config) => withDefault(config, choice))
  }

  close(): void {
    this.#closing.abort()
  }
}
