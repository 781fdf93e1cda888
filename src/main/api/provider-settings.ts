import { atField, FieldRefusal, Refusal } from '../../shared/errors.ts'
import type { ProviderDraft, ModelFacts, ModelChoice } from '../../shared/models.ts'
import { editConfig, readConfig } from '../config/config-file.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { discover } from '../models/discovery.ts'
import { endpointAt, defaultProvider } from '../models/endpoint.ts'
import { ModelError } from '../models/model.ts'
import { listModels } from '../models/model-list.ts'
import { NO_TOKENS, dollarsFor } from '../models/prices.ts'
import { profileOf, learnProfile } from '../models/profile.ts'
import { serverNamed, withKey, serverFrom, type Credentials } from '../models/providers.ts'
import { tryOut } from '../models/trial.ts'
import { withDefault, isSaved, providersIn, withoutProvider, tableFor } from './saved-providers.ts'

/** Below this, the instructions and a few results fill the window. */
const SMALL_WINDOW = 16_000
/** A local server may have to load the model first. */
const DESCRIBE_MS = 120_000

/** What the user does with providers in the settings: finds, tries, saves and removes them. */
export function createProviderSettings(warrantHome: WarrantHome, credentials: Credentials) {
  const closing = new AbortController()
  const saved = (provider: string) => serverNamed(readConfig(warrantHome), provider, credentials)

  /** A typed key follows a corrected address on the same host, and never to another. */
  function drafted(draft: ProviderDraft) {
    const { id, table } = tableFor(draft, readConfig(warrantHome), credentials)
    const server = serverFrom(id, table, credentials)
    const before = draft.id ? saved(draft.id) : null
    const moves = before && new URL(before.baseUrl).origin !== new URL(server.baseUrl).origin
    if (moves && server.extras.secrets.length > 0)
      throw new FieldRefusal(
        'baseUrl',
        `${before.name} has secret headers or a query in config.toml, which follow to no other host. Change its base_url there, or add a provider.`,
      )
    const follows = before?.keySource === 'typed' && !moves
    const key = draft.key?.trim() || (follows && before.key)
    return { before, server: atField('key', () => withKey(key ? { ...server, key, keySource: 'typed' } : server)) }
  }

  async function test(draft: ProviderDraft, model?: string): Promise<string[]> {
    const { server } = drafted(draft)
    return tryOut(server, model ? endpointAt(server, model, readConfig(warrantHome)) : null, closing.signal)
  }

  function forgetUnusedKey(baseUrl: string): void {
    const config = readConfig(warrantHome)
    const users = providersIn(config, credentials).servers.filter(({ id, plan }) => !plan && isSaved(config, id))
    if (!users.some((server) => server.baseUrl === baseUrl)) credentials.keys.delete(baseUrl)
  }

  /** Without a model, the default stays as it is. */
  async function connect(draft: ProviderDraft, model?: string): Promise<void> {
    const { before, server } = drafted(draft)
    await test(draft, model)
    await editConfig(warrantHome, (config) => {
      const { id, table } = tableFor(draft, config, credentials)
      const effort = config.model_reasoning_effort ?? null
      const chosen = model ? withDefault(config, { provider: id, model, effort }) : config
      return { ...chosen, model_providers: { ...config.model_providers, [id]: table } }
    })
    if (server.key && server.keySource === 'typed') credentials.keys.set(server.baseUrl, server.key)
    if (before) forgetUnusedKey(before.baseUrl)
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
    if (server && !server.plan) forgetUnusedKey(server.baseUrl)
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

  /** A plan's list proves its sign-in, and a request would count towards it. */
  async function testSaved(provider: string): Promise<string[]> {
    const server = withKey(saved(provider))
    return server.plan ? listModels(server) : tryOut(server, null, closing.signal)
  }

  return {
    ...{ testSaved, test, connect, remove, describe, setDefault },
    discover: () => discover(credentials.environment),
    list: async (provider: string) => listModels(withKey(saved(provider))),
    close: () => closing.abort(),
  }
}
