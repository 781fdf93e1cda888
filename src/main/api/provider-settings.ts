import { atField, FieldRefusal, Refusal, messageOf } from '../../shared/errors.ts'
import type { ProviderDraft, ModelFacts, ModelChoice } from '../../shared/models.ts'
import { editConfig, readConfig } from '../config/config-file.ts'
import type { Credentials } from '../config/keys.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { discover } from '../models/discovery.ts'
import { endpointAt, defaultProvider } from '../models/endpoint.ts'
import { type ModelErrorKind, ModelError } from '../models/model.ts'
import { listModels } from '../models/model-list.ts'
import { NO_TOKENS, dollarsFor } from '../models/prices.ts'
import { profileOf, learnProfile } from '../models/profile.ts'
import { serverNamed, withKey, serverFrom } from '../models/providers.ts'
import { withDefault, isSaved, providersIn, withoutProvider, tableFor } from './saved-providers.ts'

/** Below this, the instructions and a few results fill the window. */
const SMALL_WINDOW = 16_000
/** A local server may have to load the model first. */
const DESCRIBE_MS = 120_000
const FIELD_OF: Partial<Record<ModelErrorKind, keyof ProviderDraft>> = { authentication: 'key', unreachable: 'baseUrl' }

/** What the user does with providers in the settings: finds, tries, saves and removes them. */
export function createProviderSettings(warrantHome: WarrantHome, credentials: Credentials) {
  const closing = new AbortController()
  const saved = (provider: string) => serverNamed(readConfig(warrantHome), provider, credentials)

  function drafted(draft: ProviderDraft) {
    const { id, table } = tableFor(draft, readConfig(warrantHome), credentials)
    const server = serverFrom(id, table, credentials)
    return atField('key', () => withKey({ ...server, key: draft.key?.trim() || server.key }))
  }

  async function test(draft: ProviderDraft): Promise<string[]> {
    return listModels(drafted(draft)).catch((error: unknown) => {
      const field = error instanceof ModelError && FIELD_OF[error.kind]
      throw field ? new FieldRefusal(field, messageOf(error)) : error
    })
  }

  /** Without a model, the default stays as it is. */
  async function connect(draft: ProviderDraft, model?: string): Promise<void> {
    const { baseUrl } = drafted(draft)
    await test(draft)
    await editConfig(warrantHome, (config) => {
      const { id, table } = tableFor(draft, config, credentials)
      const effort = config.model_reasoning_effort ?? null
      const chosen = model ? withDefault(config, { provider: id, model, effort }) : config
      return { ...chosen, model_providers: { ...config.model_providers, [id]: table } }
    })
    const typed = draft.key?.trim()
    if (typed) credentials.keys.set(baseUrl, typed)
  }

  async function remove(provider: string): Promise<void> {
    const config = readConfig(warrantHome)
    const { servers } = providersIn(config, credentials)
    const server = servers.find(({ id }) => id === provider)
    if (!isSaved(config, provider) && server?.keySource !== 'typed') {
      if (!server) throw new Refusal(`There is no provider "${provider}".`)
      throw new Refusal(`${server.name} is known only by ${server.envKey} in the environment. Unset that to remove it.`)
    }
    await editConfig(warrantHome, (latest) => withoutProvider(latest, provider, defaultProvider(latest) === provider))
    const others = servers.filter(({ id }) => id !== provider && isSaved(config, id))
    if (server && !others.some(({ baseUrl }) => baseUrl === server.baseUrl)) credentials.keys.delete(server.baseUrl)
  }

  /** A server that cannot be asked leaves what the catalogue knows. */
  async function describe(provider: string, model: string): Promise<ModelFacts> {
    const endpoint = endpointAt(saved(provider), model, readConfig(warrantHome))
    const patience = AbortSignal.timeout(DESCRIBE_MS)
    const signal = AbortSignal.any([closing.signal, patience])
    const profile = await learnProfile(endpoint, signal).catch((error: unknown) => {
      if (error instanceof ModelError) return profileOf(endpoint)
      throw error
    })
    const { tokens, howToRaise } = profile.window
    const warning =
      tokens && tokens < SMALL_WINDOW
        ? `A context window of ${tokens.toLocaleString('en')} tokens is too small to work in. ${howToRaise}`
        : null
    const priced = (await dollarsFor(NO_TOKENS, profile)) !== null
    return { efforts: profile.efforts, contextWindow: tokens, warning, priced }
  }

  async function setDefault(choice: ModelChoice): Promise<void> {
    saved(choice.provider)
    await editConfig(warrantHome, (config) => withDefault(config, choice))
  }

  return {
    ...{ test, connect, remove, describe, setDefault },
    discover: () => discover(credentials.environment),
    list: async (provider: string) => listModels(withKey(saved(provider))),
    close: () => closing.abort(),
  }
}
