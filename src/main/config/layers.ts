import { parse } from 'smol-toml'
import { attempt } from '../system/attempt.ts'

export type Settings = Record<string, unknown>

/** What a command line lays over config.toml, for as long as its process runs. */
export interface Layers {
  profile?: string | undefined
  /** config.toml itself is left out. */
  withoutFile?: boolean | undefined
  settings?: Settings
}

export const isTable = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date)

/** Tables are merged key by key. Scripts write `mcp_servers={}` to have none; any other empty table lifts nothing. */
export function merged(below: Settings, above: Settings): Settings {
  const entries = Object.entries(above).map(([key, value]) => {
    const old = below[key]
    if (!isTable(old) || !isTable(value)) return [key, value]
    return [key, key === 'mcp_servers' && Object.keys(value).length === 0 ? {} : merged(old, value)]
  })
  return { ...below, ...Object.fromEntries(entries) }
}

/** Reads `key.inner=value`, where a value that is not TOML is text. Null without a key. */
export function settingFrom(typed: string): Settings | null {
  const [, key, written = ''] = /^\s*((?:"[^"]*"|[^="])+?)\s*=\s*(.*?)\s*$/s.exec(typed) ?? []
  const keys = key?.match(/"[^"]*"|[^.]+/g)?.map((each) => each.replace(/^"|"$/g, ''))
  if (!keys) return null
  const value = attempt(() => parse(`value = ${written}`)['value']) ?? written.replace(/^(["'])(.*)\1$/s, '$2')
  const [first = '', ...inner] = keys
  return { [first]: inner.reduceRight((table: unknown, name) => ({ [name]: table }), value) }
}
