import { readFileSync } from 'node:fs'
import * as z from 'zod'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import type { Home } from './home.ts'
import { parseToml, textOf } from './text.ts'

export const BaseUrl = z
  .url({ protocol: /^https?$/, error: 'must be an address that starts with http:// or https://', abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, 'must not hold a user name or password')

const name = z.string().trim().min(1)

/** Keys that Warrant does not know are kept and ignored, so that a Codex config can be copied in. */
const Config = z.looseObject({
  model: name.optional(),
  model_provider: name.optional(),
  model_providers: z.record(z.string(), z.looseObject({ base_url: BaseUrl, env_key: name.optional() })).optional(),
  model_instructions_file: name.optional(),
  developer_instructions: z.string().optional(),
})
export type Config = z.infer<typeof Config>

const FILE = 'config.toml'

function readText(file: string): string {
  try {
    return textOf(readFileSync(file))
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return ''
    throw new Refusal(`Cannot read ${file}: ${messageOf(error)}`)
  }
}

export function readConfig(home: Home): Config {
  const file = home.file(FILE)
  return parseToml(file, readText(file), Config)
}

/** Rewrites only the values that change: comments and layout stay. */
export async function editConfig(home: Home, edit: (config: Config) => Config): Promise<void> {
  const [{ patch }, { default: writeAtomically }] = await Promise.all([
    import('@decimalturn/toml-patch'),
    import('write-file-atomic'),
  ])
  const file = home.file(FILE)
  const text = readText(file)
  const edited = patch(text, edit(parseToml(file, text, Config)))
  parseToml(file, edited, Config)
  writeAtomically.sync(file, edited, { mode: 0o600 })
}
