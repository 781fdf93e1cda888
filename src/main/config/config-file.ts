import { existsSync, readdirSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { parse, stringify } from 'smol-toml'
import * as z from 'zod'
import { codeOf, FieldRefusal, messageOf, Refusal } from '../../shared/errors.ts'
import { Api, Effort } from '../../shared/models.ts'
import { attempt } from '../system/attempt.ts'
import { parseToml, textOf } from '../system/text.ts'
import { AccessSettings } from './access-settings.ts'
import { isTable, merged, type Settings } from './layers.ts'
import type { WarrantHome } from './warrant-home.ts'

export const BaseUrl = z
  .url({ protocol: /^https?$/, error: 'must be an address that starts with http:// or https://', abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, 'must not hold a user name or password')

const name = z.string().trim().min(1)
const dollars = z.number().nonnegative()
/** A timer holds no more. */
export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1

/** Dollars per million tokens. Cached and newly cached input cost as much as other input unless given. */
export const Rates = z.object({
  input: dollars,
  cached_input: dollars.optional(),
  cache_write: dollars.optional(),
  output: dollars,
})
export type Rates = z.infer<typeof Rates>

/** Also takes Codex's own values, as the nearest that Warrant has. */
const orNearest = <Schema extends z.ZodType>(schema: Schema, nearest: Record<string, z.input<Schema>>) =>
  z.preprocess((value) => new Map<unknown, unknown>(Object.entries(nearest)).get(value) ?? value, schema).optional()

const word = z.union([z.string(), z.number(), z.boolean()], 'must be text')
const byHeader = <Value extends z.ZodType>(value: Value) =>
  z.record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), value, {
    error: ({ code }) => (code === 'invalid_key' ? 'is not the name of a header' : undefined),
  })

const ProviderTable = z.looseObject({
  name: z.string().trim().optional(),
  preset: name.optional(),
  base_url: BaseUrl.optional(),
  wire_api: orNearest(Api, { responses_websocket: 'responses' }),
  env_key: name.optional(),
  experimental_bearer_token: z.string().optional(),
  requires_openai_auth: z.boolean().optional(),
  http_headers: byHeader(word).optional(),
  env_http_headers: byHeader(name).optional(),
  query_params: z.record(z.string(), word).optional(),
  stream_idle_timeout_ms: z.int().positive().max(LONGEST_TIMEOUT_MS).optional(),
  stream_max_retries: z.int().nonnegative().optional(),
  hosted_web_search: z.boolean().optional(),
})
export type ProviderTable = z.infer<typeof ProviderTable>

/** Keys that Warrant does not know are kept and ignored, so that a Codex config can be copied in. */
export const Config = AccessSettings.extend({
  profile: name.optional(),
  /** Only the one in use is checked. */
  profiles: z.record(z.string(), z.unknown()).optional(),
  model: name.optional(),
  model_provider: name.optional(),
  model_reasoning_effort: orNearest(Effort, { ultra: 'max', persistent: 'max' }),
  oss_provider: name.optional(),
  openai_base_url: BaseUrl.optional(),
  chatgpt_base_url: z.string().optional(),
  forced_login_method: z.enum(['chatgpt', 'api']).optional(),
  model_context_window: z.int().positive().optional(),
  model_providers: z.record(z.string(), ProviderTable).optional(),
  model_prices: z.record(z.string(), Rates.loose()).optional(),
  spending_limit: z.number().positive().optional(),
  storage_limit_mb: z.int().positive().optional(),
  check_timeout_ms: z.int().positive().max(LONGEST_TIMEOUT_MS).optional(),
  editor: name.optional(),
  model_instructions_file: name.optional(),
  developer_instructions: z.string().optional(),
  project_doc_fallback_filenames: z.array(name).optional(),
  project_doc_max_bytes: z.int().nonnegative().optional(),
  /** Each is checked where it is used, so that one faulty server does not stop the rest. */
  mcp_servers: z.record(z.string(), z.unknown()).optional(),
  search_service: z
    .looseObject({ kind: z.enum(['searxng', 'brave']), base_url: BaseUrl.optional(), env_key: name.optional() })
    .optional(),
})
export type Config = z.infer<typeof Config>

const FILE = 'config.toml'

function readBytes(file: string): Buffer {
  try {
    return readFileSync(file)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return Buffer.alloc(0)
    throw new Refusal(`Cannot read ${file}: ${messageOf(error)}`)
  }
}

const PROFILE_FILE = `.${FILE}`

/** Until Warrant has a config.toml of its own, Codex's holds. */
export function configFile(warrantHome: WarrantHome): string {
  const [own, inCodex] = [warrantHome.file(FILE), path.join(warrantHome.codex, FILE)]
  return !existsSync(own) && existsSync(inCodex) ? inCodex : own
}

/** Codex's servers are programs that run with the user's rights, so they wait to be imported. */
function adopted(file: string, { mcp_servers: _servers, ...values }: Settings): Settings {
  const named = values['model_instructions_file']
  const isRelative = typeof named === 'string' && !named.startsWith('~')
  return isRelative ? { ...values, model_instructions_file: path.resolve(path.dirname(file), named) } : values
}

function profileFiles({ root, codex }: WarrantHome): Map<string, string> {
  const files = [codex, root].flatMap((folder) =>
    (attempt(() => readdirSync(folder)) ?? []).flatMap((each) =>
      each.endsWith(PROFILE_FILE) ? path.join(folder, each) : [],
    ),
  )
  return new Map(files.map((file) => [path.basename(file, PROFILE_FILE), file]))
}

function readLayers(warrantHome: WarrantHome) {
  const { profile: chosen, settings, withoutFile } = warrantHome.layers
  const file = configFile(warrantHome)
  const isOwn = file === warrantHome.file(FILE)
  const text = withoutFile ? '' : textOf(readBytes(file))
  const written = parseToml(file, text, Config)
  const base = isOwn ? written : Config.parse(adopted(file, written))
  const read = withoutFile ? [] : [file]

  function readProfile(wanted: string): Config {
    const [tables, files] = [Object.keys(base.profiles ?? {}), profileFiles(warrantHome)]
    const inFile = z.object({ profiles: z.object({ [wanted]: Config }) })
    if (tables.includes(wanted)) return parseToml(file, text, inFile).profiles[wanted] ?? {}
    const own = files.get(wanted)
    if (own) {
      read.push(own)
      return parseToml(own, textOf(readBytes(own)), Config)
    }
    const known = [...tables, ...files.keys()].join(', ')
    const advice = known
      ? `There are: ${known}.`
      : `Add [profiles.${wanted}] to ${file}, or put ${wanted}${PROFILE_FILE} beside it.`
    const message = `There is no profile "${wanted}". ${advice}`
    throw chosen === undefined ? new Refusal(message) : new FieldRefusal('profile', message)
  }

  const wanted = chosen ?? base.profile
  const profile = wanted === undefined ? {} : readProfile(wanted)
  const config = wanted || settings ? Config.parse(merged(merged(base, profile), settings ?? {})) : base
  return { profile, config, read, values: (): Settings => (isOwn ? parse(text) : adopted(file, parse(text))) }
}

/** config.toml, under its profile, under the command line's settings. */
export const readConfig = (warrantHome: WarrantHome): Config => readLayers(warrantHome).config

/** The files of Codex's that the settings come from. */
export const borrowedFiles = (warrantHome: WarrantHome): string[] =>
  readLayers(warrantHome).read.filter((file) => path.dirname(file) !== warrantHome.root)

/** Only what the command line asks for, itself or by the profile that it names. */
export function readRequested(warrantHome: WarrantHome): Config {
  const { profile: chosen, settings = {} } = warrantHome.layers
  return Config.parse(merged(chosen ? readLayers(warrantHome).profile : {}, settings))
}

/** The file's own values, with those that `edit` changes. One that the profile sets is changed there. */
function editedValues(warrantHome: WarrantHome, edit: (config: Config) => Config): Settings {
  const { config, profile, values: written } = readLayers(warrantHome)
  // Cloned alike, since the parser's tables have no prototype and would differ by that.
  const [before, after, values] = [structuredClone(config), edit(structuredClone(config)), written()]
  const inline = isTable(values['profiles']) && config.profile && values['profiles'][config.profile]
  for (const key of new Set([...Object.keys(config), ...Object.keys(after)])) {
    if (isDeepStrictEqual(before[key], after[key])) continue
    const table = key in profile ? inline : values
    if (!isTable(table) || (key in profile && (isTable(profile[key]) || !(key in table))))
      throw new Refusal(`The profile "${config.profile}" sets ${key}. Change it there.`)
    if (after[key] !== undefined) table[key] = after[key]
    else for (const each of [table, values]) delete each[key]
  }
  return values
}

/** Rewrites only the values that change: comments, layout and line endings stay. */
export async function editConfig(warrantHome: WarrantHome, edit: (config: Config) => Config): Promise<void> {
  const [{ editToml }, { default: writeAtomically }] = await Promise.all([
    import('./toml-edit.ts'),
    import('write-file-atomic'),
  ])
  const file = warrantHome.file(FILE)
  const bytes = readBytes(file)
  const text = textOf(bytes)
  const values = editedValues(warrantHome, edit)
  // The first edit carries Codex's settings over.
  const edited = configFile(warrantHome) === file ? editToml(text, values) : stringify(values)
  parseToml(file, edited, Config)
  try {
    writeAtomically.sync(file, bytes.includes('\r') ? edited.replaceAll('\n', '\r\n') : edited, { mode: 0o600 })
  } catch (error) {
    throw new Refusal(`Cannot save ${file}: ${messageOf(error)}`)
  }
}
