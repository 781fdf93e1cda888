import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Supervisor } from '../system/supervisor.ts'
import type { Definition, McpOptions } from './definitions.ts'
import type { ServerLog } from './log.ts'
import { isSecret, secretsInLine, type SecretStore } from './secrets.ts'
import { checkAddress, type Table } from './table.ts'

/** What a server is started from. */
export interface Starting {
  definition: Definition
  /** The one thread that this copy of a project's program serves. */
  threadId: ThreadId | null
  options: McpOptions & { supervisor: () => Supervisor }
  secrets: SecretStore
  log: ServerLog
}

export function refuseMissing(what: string, { keys }: McpOptions): never {
  const why = keys.storage === 'memory' ? ' Without a keychain, typed secrets last only until Warrant ends.' : ''
  throw new Refusal(`Warrant does not have ${what}. Edit the server in Settings and type it.${why}`)
}

/** The table with its variables put in. From now on the log hides whatever in it looks secret. */
export function tableToStart({ definition, options: { environment }, log }: Starting): Table {
  const { expanded: table, used, missing } = definition
  if (missing.length > 0) throw new Refusal(`It needs ${missing.join(', ')}, which is not set in your environment.`)
  const inherited = [...used, ...(table.env_vars ?? [])].map((name) => [name, environment[name]])
  for (const [name = '', value = ''] of [...inherited, ...Object.entries({ ...table.env, ...table.http_headers })])
    if (isSecret(name, value)) log.hide(value)
  for (const secret of secretsInLine(table)) log.hide(secret)
  return table
}

export function addressOf(starting: Starting): { url: URL; headers: Headers } {
  const { options, log } = starting
  const { url = '', bearer_token_env_var: variable, ...table } = tableToStart(starting)
  checkAddress(url)
  const kept = starting.secrets.read()
  const hidden = [
    ...Object.entries(table.env_http_headers ?? {}).map(([name, from]) => [name, options.environment[from]]),
    ...(table.secret_headers ?? []).map((name) => [name, kept.values[name] ?? refuseMissing(`its ${name}`, options)]),
  ]
  const token = variable
    ? options.environment[variable]
    : table.secret_token && (kept.token ?? refuseMissing('its token', options))
  if (variable && !token) throw new Refusal(`Its token is to come from ${variable}, which is not set.`)
  if (token) hidden.push(['Authorization', `Bearer ${token}`])
  for (const [, value] of hidden) log.hide(value)

  const headers = new Headers()
  for (const [name = '', value] of [...Object.entries(table.http_headers ?? {}), ...hidden]) {
    // The error that Headers throws would quote the value.
    if (/[^\t\x20-\x7e]/.test(value?.trim() ?? '')) throw new Refusal(`Its ${name} header must be one line of ASCII.`)
    if (value) headers.set(name, value)
  }
  return { url: new URL(url), headers }
}
