import { atField, FieldRefusal, Refusal } from '../../shared/errors.ts'
import type { McpSettings, McpTransport, McpValue } from '../../shared/mcp.ts'
import { isSecret, type Secrets } from './secrets.ts'
import { holdsVariable, startupSeconds, type Table } from './table.ts'

/** How a value that looks secret, and stands in the file itself, is listed. */
export type Listed = 'hidden' | 'shown' | 'to-be-kept-secret'

/** A table as the form shows it. */
export function settingsOf(name: string, table: Table, listed: Listed): McpSettings {
  const written = (record: Record<string, string> = {}) =>
    Object.entries(record).map(([name, value]): McpValue => {
      const secret = listed !== 'shown' && isSecret(name, value) && !holdsVariable(table, value)
      return secret
        ? { name, from: 'secret', value: listed === 'hidden' ? null : value }
        : { name, from: 'text', value }
    })
  const secret = (names: string[] = []) => names.map((name): McpValue => ({ name, from: 'secret', value: null }))
  const inherited = ([name, value]: [string, string]): McpValue => ({ name, from: 'environment', value })

  const { bearer_token_env_var: variable } = table
  const typedToken = table.secret_token ? ({ from: 'secret', value: null } as const) : null
  const transport: McpTransport = table.url
    ? {
        kind: 'http',
        url: table.url,
        token: variable ? { from: 'environment', value: variable } : typedToken,
        headers: [
          ...written(table.http_headers),
          ...secret(table.secret_headers),
          ...Object.entries(table.env_http_headers ?? {}).map(inherited),
        ],
      }
    : {
        kind: 'stdio',
        command: table.command ?? '',
        args: table.args ?? [],
        cwd: table.cwd ?? null,
        env: [
          ...written(table.env),
          ...secret(table.secret_env),
          ...(table.env_vars ?? []).map((name) => inherited([name, name])),
        ],
        trustWritable: table.trust_writable_files ?? false,
      }
  return {
    name,
    transport,
    required: table.required ?? false,
    startupTimeoutSec: startupSeconds(table),
    toolTimeoutSec: table.tool_timeout_sec ?? null,
  }
}

/** What a secret without a value stands for: one in the keychain, or one that the user wrote into the file. */
export interface Kept {
  secrets: Secrets
  written: Record<string, string>
}

function refuseUntyped(what: string): never {
  throw new Refusal(`Type ${what}. A secret is kept only for the address or program that it was typed for.`)
}

function bySource(values: McpValue[], kept: Kept) {
  const sorted = {
    text: new Map<string, string>(),
    secret: new Map<string, string>(),
    environment: new Map<string, string>(),
  }
  const seen = new Set<string>()
  for (const { name, from, value } of values) {
    if (seen.has(name)) throw new Refusal(`${name} is listed twice.`)
    seen.add(name)
    const inFile = kept.written[name]
    if (from === 'text') sorted.text.set(name, value ?? '')
    else if (from === 'environment') sorted.environment.set(name, value?.trim() || name)
    else if (value === null && inFile !== undefined) sorted.text.set(name, inFile)
    else sorted.secret.set(name, (value ?? kept.secrets.values[name])?.trim() || refuseUntyped(`the value of ${name}`))
  }
  return sorted
}

const record = (map: Map<string, string>) => (map.size > 0 ? Object.fromEntries(map) : undefined)
const list = ([...items]: Iterable<string>) => (items.length > 0 ? items : undefined)

const KEYS_OF_FIELD = {
  command: ['command', 'args'],
  env: ['env', 'env_vars', 'secret_env'],
  url: ['url'],
  token: ['bearer_token_env_var'],
  headers: ['http_headers', 'env_http_headers', 'secret_headers'],
}

/** The field of the form that a table's key comes from. */
export const fieldOfKey = (key: string): string | undefined =>
  Object.entries(KEYS_OF_FIELD).find(([, keys]) => keys.includes(key))?.[0]

/** The keys that the form decides, where undefined takes one out, and the secrets that go with them. */
export function tableOf(settings: McpSettings, kept: Kept): { table: Table; secrets: Secrets } {
  const { transport } = settings
  const stdio = transport.kind === 'stdio' ? transport : undefined
  const http = transport.kind === 'http' ? transport : undefined
  const env = atField('env', () => bySource(stdio?.env ?? [], kept))
  const headers = atField('headers', () => bySource(http?.headers ?? [], kept))
  for (const [name, variable] of env.environment)
    if (name !== variable)
      throw new FieldRefusal('env', `${variable} can be passed on only under its own name, not as ${name}.`)
  const token =
    http?.token?.from === 'secret'
      ? (http.token.value ?? kept.secrets.token)?.trim() || atField('token', () => refuseUntyped('the token'))
      : undefined
  return {
    table: {
      command: stdio?.command.trim(),
      args: list(stdio?.args ?? []),
      cwd: stdio?.cwd?.trim() || undefined,
      env: record(env.text),
      env_vars: list(env.environment.keys()),
      secret_env: list(env.secret.keys()),
      trust_writable_files: stdio?.trustWritable || undefined,
      url: http?.url.trim(),
      bearer_token_env_var: http?.token?.from === 'environment' ? (http.token.value ?? '').trim() : undefined,
      secret_token: token ? true : undefined,
      http_headers: record(headers.text),
      env_http_headers: record(headers.environment),
      secret_headers: list(headers.secret.keys()),
      required: settings.required || undefined,
      startup_timeout_sec: settings.startupTimeoutSec ?? undefined,
      startup_timeout_ms: undefined,
      tool_timeout_sec: settings.toolTimeoutSec ?? undefined,
    },
    secrets: { ...kept.secrets, token, values: Object.fromEntries([...env.secret, ...headers.secret]) },
  }
}
