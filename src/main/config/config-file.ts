import { readFileSync } from 'node:fs'
import * as z from 'zod'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { Api, Effort } from '../../shared/models.ts'
import { parseToml, textOf } from '../system/text.ts'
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

const ProviderTable = z.looseObject({
  name: name.optional(),
  preset: name.optional(),
  base_url: BaseUrl.optional(),
  wire_api: Api.optional(),
  env_key: name.optional(),
  stream_idle_timeout_ms: z.int().positive().max(LONGEST_TIMEOUT_MS).optional(),
  stream_max_retries: z.int().nonnegative().optional(),
  hosted_web_search: z.boolean().optional(),
})
export type ProviderTable = z.infer<typeof ProviderTable>

/** Keys that Warrant does not know are kept and ignored, so that a Codex config can be copied in. */
const Config = z.looseObject({
  model: name.optional(),
  model_provider: name.optional(),
  model_reasoning_effort: Effort.optional(),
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
  web_search: z.enum(['disabled', 'cached', 'live']).optional(),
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

export function readConfig(warrantHome: WarrantHome): Config {
  const file = warrantHome.file(FILE)
  return parseToml(file, textOf(readBytes(file)), Config)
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
  const edited = editToml(text, edit(parseToml(file, text, Config)))
  parseToml(file, edited, Config)
  try {
    writeAtomically.sync(file, bytes.includes('\r') ? edited.replaceAll('\n', '\r\n') : edited, { mode: 0o600 })
  } catch (error) {
    throw new Refusal(`Cannot save ${file}: ${messageOf(error)}`)
  }
}
