import { messageOf } from '../../shared/errors.ts'
import type { ModelChoice, Preset } from '../../shared/models.ts'
import type { Setup } from '../../shared/setup.ts'
import type { Project } from '../../shared/threads.ts'
import { readConfig, type Config } from '../config/config-file.ts'
import type { Credentials } from '../config/keys.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { tokenVariablesIn } from '../mcp/secrets.ts'
import { presets } from '../models/catalogue.ts'
import { defaultProvider, endpointFor, type Overrides } from '../models/endpoint.ts'
import type { Model } from '../models/model.ts'
import { openModel } from '../models/open-model.ts'
import { keyNamesIn } from '../models/providers.ts'
import { isSaved, providersIn } from './saved-providers.ts'

/** Which model a turn talks to. config.toml is read afresh each time, so an edit needs no restart. */
export class Connections {
  /** The variables that hold a secret, as of the last reading. */
  keyNames = keyNamesIn({})
  readonly #warrantHome: WarrantHome
  readonly #credentials: Credentials

  constructor(warrantHome: WarrantHome, credentials: Credentials) {
    this.#warrantHome = warrantHome
    this.#credentials = credentials
  }

  #config(): Config {
    const config = readConfig(this.#warrantHome)
    this.keyNames = [...keyNamesIn(config), ...tokenVariablesIn(config)]
    return config
  }

  async configure(
    project: Project,
    choice: ModelChoice | null,
    overrides: Overrides,
  ): Promise<{ model: Model; config: Config }> {
    const config = this.#config()
    if (project.scripted) return { config, model: (await import('../sample/model.ts')).scriptedModel }
    return { config, model: await openModel(endpointFor(config, this.#credentials, choice, overrides)) }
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
}
