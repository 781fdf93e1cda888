import { CHATGPT } from '../../shared/chatgpt.ts'
import { atField, FieldRefusal, messageOf } from '../../shared/errors.ts'
import type { ModelChoice, ProviderDraft } from '../../shared/models.ts'
import type { Config, ProviderTable } from '../config/config-file.ts'
import { presetNamed, presets } from '../models/catalogue.ts'
import { addressOf, serverFrom, serverNamed, tableOf, type Credentials, type Server } from '../models/providers.ts'

export const isSaved = (config: Config, id: string): boolean => config.model_provider === id || !!tableOf(config, id)

/** The ChatGPT plan, those in config.toml, then the presets whose key is at hand. A faulty table hides no other. */
export function providersIn(config: Config, credentials: Credentials): { servers: Server[]; problem: string | null } {
  const ids = new Set([
    ...(credentials.plan?.record.read().tokens ? [CHATGPT] : []),
    ...Object.keys(config.model_providers ?? {}),
    ...(config.model_provider ? [config.model_provider] : []),
    ...presets.flatMap(({ id, baseUrl, envKey }) => (baseUrl && envKey ? id : [])),
  ])
  const servers: Server[] = []
  let problem: string | null = null
  for (const id of ids) {
    try {
      const server = serverNamed(config, id, credentials)
      const listed = servers.some(({ baseUrl, api, plan }) => !plan && baseUrl === server.baseUrl && api === server.api)
      if (isSaved(config, id) || server.plan || (server.key && !listed)) servers.push(server)
    } catch (error) {
      problem ??= messageOf(error)
    }
  }
  return { servers, problem }
}

/** The stem, or else the stem with the first number from 2 on that makes it free. */
function firstFree(stem: string, separator: string, isTaken: (name: string) => boolean): string {
  let name = stem
  for (let n = 2; isTaken(name); n++) name = `${stem}${separator}${n}`
  return name
}

/** The name of "api.example.co.uk" is "example". An address in numbers has no such word. */
function wordFor(hostname: string): string {
  if (/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)) return 'Local server'
  if (/^[\d.]+$|^\[/.test(hostname)) return 'Custom server'
  return hostname.replace(/(\.(co|com|org|net|ac|edu|gov))?\.[^.]+\.?$/, '').replace(/^.*\./, '')
}

/** The table that a draft stands for: the one that it changes, or has its address and API, or else a new one. */
export function tableFor(draft: ProviderDraft, config: Config, credentials: Credentials) {
  const typed = draft.baseUrl?.trim()
  const preset = draft.preset ? presetNamed(draft.preset) : undefined
  if (!typed && (!draft.preset || preset?.baseUrl === null))
    throw new FieldRefusal('baseUrl', "Type the server's base URL.")
  const table: ProviderTable = {
    ...(draft.preset && { preset: draft.preset }),
    ...(typed && { base_url: atField('baseUrl', () => addressOf(typed, 'The base URL')) }),
    ...(draft.api && { wire_api: draft.api }),
  }
  const { baseUrl, api, name } = serverFrom('', table, credentials)
  const servers = providersIn(config, credentials).servers.filter(({ plan }) => !plan)
  const known = servers.find((server) =>
    draft.id ? server.id === draft.id : server.baseUrl === baseUrl && server.api === api,
  )
  if (known) return { id: known.id, table: { ...tableOf(config, known.id), ...table } }

  // A thread that chose a hosted preset must not find another server under its name.
  const named = preset && (!typed || preset.local || [null, baseUrl].includes(preset.baseUrl))
  const { host, hostname } = new URL(baseUrl)
  const stem = named ? preset.id : host.replace(/\W+/g, '-')
  // No preset names this server, and its id is the whole address.
  if (!name) table.name = firstFree(wordFor(hostname), ' ', (word) => servers.some((server) => server.name === word))
  const isTaken = (id: string): boolean => isSaved(config, id) || (id !== draft.preset && Boolean(presetNamed(id)))
  return { id: firstFree(stem, '-', isTaken), table }
}

export function withDefault(config: Config, { provider, model, effort }: ModelChoice): Config {
  const changed: Config = { ...config, model, model_provider: provider }
  if (effort) changed.model_reasoning_effort = effort
  else delete changed.model_reasoning_effort
  return changed
}

export function withoutProvider(config: Config, id: string, wasDefault: boolean): Config {
  const changed = structuredClone(config)
  delete changed.model_providers?.[id]
  if (Object.keys(changed.model_providers ?? {}).length === 0) delete changed.model_providers
  if (wasDefault) {
    delete changed.model_provider
    delete changed.model
  }
  return changed
}
