import { messageOf } from '../../shared/errors.ts'
import type { Preset, ModelChoice } from '../../shared/models.ts'
import type { Setup } from '../../shared/setup.ts'
import type { Project } from '../../shared/threads.ts'
import { modeLimitOf, sourceOf, takenBy } from '../access/restrictions.ts'
import { readConfig, readRequested, type Config } from '../config/config-file.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { tokenVariablesIn } from '../mcp/secrets.ts'
import { presets } from '../models/catalogue.ts'
import { defaultProvider, endpointAt, endpointFor, type Endpoint, type Overrides } from '../models/endpoint.ts'
import { openModel } from '../models/open-model.ts'
import { keyNamesIn, serverFrom, type Credentials } from '../models/providers.ts'
import { isSaved, providersIn } from './saved-providers.ts'

/** Which model a turn talks to. config.toml is read afresh each time, so an edit needs no restart. */
export function createConnections(warrantHome: WarrantHome, credentials: Credentials) {
  let keyNames = keyNamesIn({})
  let sample: Promise<{ baseUrl: string; close(): void }> | undefined

  function read(): Config {
    const config = readConfig(warrantHome)
    keyNames = [...keyNamesIn(config), ...tokenVariablesIn(config)]
    return config
  }

  async function sampleEndpoint(): Promise<Endpoint> {
    sample ??= import('../sample/server.ts').then(({ startSampleModel }) => startSampleModel())
    const server = serverFrom('sample', { base_url: (await sample).baseUrl }, credentials)
    return { ...endpointAt(server, 'scripted', {}), rates: { input: 0, output: 0 } }
  }

  async function configure({ scripted }: Project, choice: ModelChoice | null, overrides: Overrides) {
    const config = read()
    const { model, model_provider: provider, model_reasoning_effort: effort } = readRequested(warrantHome)
    const flags = { provider, effort, ...overrides, model: overrides.model ?? model }
    const endpoint = scripted ? await sampleEndpoint() : endpointFor(config, credentials, choice, flags)
    return { config, model: await openModel(endpoint) }
  }

  function status(): Pick<Setup, 'presets' | 'providers' | 'defaultModel' | 'configProblem' | 'modeLimit'> {
    const offered = presets.map(({ id, name, api, baseUrl, addressHint, envKey, local, suggestedModels }): Preset => {
      const keyInEnvironment = Boolean(envKey && credentials.environment[envKey]?.trim())
      return { id, name, api, baseUrl, addressHint, envKey, keyInEnvironment, local: Boolean(local), suggestedModels }
    })
    try {
      const config = read()
      const { servers, problem } = providersIn(config, credentials)
      const { model, model_reasoning_effort: effort = null } = config
      const provider = defaultProvider(config)
      const usual = servers.find(({ id }) => id === provider)
      const usable = usual && usual.keySource !== 'missing'
      const providers = servers.map(({ id, name, kind, api, baseUrl, keySource: key }) => {
        return {
          id,
          name,
          preset: kind?.id ?? null,
          api,
          baseUrl,
          key,
          removable: key === 'typed' || isSaved(config, id),
        }
      })
      const defaultModel = model && usable ? { provider, model, effort } : null
      const configProblem = problem ?? usual?.problem?.message ?? null
      return {
        presets: offered,
        providers,
        defaultModel,
        configProblem,
        modeLimit: modeLimitOf(takenBy(config, sourceOf(warrantHome))),
      }
    } catch (error) {
      return { presets: offered, providers: [], defaultModel: null, configProblem: messageOf(error), modeLimit: null }
    }
  }

  return {
    configure,
    status,
    /** The variables that hold a secret, as of the last reading. */
    keyNames: () => keyNames,
    close: async () => (await sample)?.close(),
  }
}

export type Connections = ReturnType<typeof createConnections>
