import { Refusal } from '../../shared/errors.ts'
import type { ProviderTable } from './config-file.ts'
import { looksSecret, type Environment } from '../system/environment.ts'

/** What a provider's table adds to each request. */
export interface RequestExtras {
  /** By their names in lower case. */
  headers: Record<string, string>
  query: Record<string, string>
  /** The values that no message may show, the longest first. */
  secrets: string[]
}

/** Codex's ways to get a key that Warrant lacks. */
const OTHER_SIGN_INS = ['auth', 'aws', 'gateway_oauth', 'credential_file']

const asText = (record: Record<string, string | number | boolean> = {}): [string, string][] =>
  Object.entries(record).map(([name, value]) => [name, String(value).trim()])

/** Whether the table itself says how to authenticate, so that no key is looked for that it does not name. */
export const authenticates = ({ headers }: RequestExtras): boolean =>
  Object.keys(headers).some((name) => /^authorization$|api-?key$/.test(name))

export function extrasOf(table: ProviderTable, environment: Environment): RequestExtras {
  const token = table.env_key ? '' : table.experimental_bearer_token?.trim()
  // As in Codex, a header whose variable is not set is left out.
  const fromVariables = asText(table.env_http_headers).map(([name, from]): [string, string] => [
    name,
    environment[from]?.trim() ?? '',
  ])
  const hidden = fromVariables.filter(([, value]) => value)
  if (token) hidden.push(['authorization', `Bearer ${token}`])
  const [written, query] = [asText(table.http_headers), asText(table.query_params)]
  // Any long value may be a key under a name that does not say so. Errors about a version are useless without it.
  const isSecret = ([name, value]: [string, string]): boolean =>
    looksSecret(name.replaceAll('-', '_'), value) ||
    (value.length >= 12 && !/version|^(accept|content-type)$/i.test(name))
  const secrets = [...hidden, ...[...written, ...query].filter(isSecret)]
    .flatMap(([, value]) => [value.replace(/^(Bearer|Basic) +/i, ''), encodeURIComponent(value.toWellFormed())])
    .filter(({ length }) => length >= 4)
  return {
    headers: Object.fromEntries([...written, ...hidden].map(([name, value]) => [name.toLowerCase(), value])),
    query: Object.fromEntries(query),
    secrets: secrets.toSorted((a, b) => b.length - a.length),
  }
}

/** Why the table cannot be used as it is. */
export function problemWith(id: string, table: ProviderTable, { headers }: RequestExtras): Refusal | null {
  const other = OTHER_SIGN_INS.find((key) => key in table)
  if (other)
    return new Refusal(
      `model_providers.${id}.${other} is a way to sign in that Warrant lacks. Remove it, and name a variable with the key in env_key or env_http_headers.`,
    )
  // The error that fetch throws would quote the value.
  const [name] = Object.entries(headers).find(([, value]) => /[^\t\x20-\x7e]/.test(value)) ?? []
  return name ? new Refusal(`The ${name} header of model_providers.${id} must be one line of ASCII.`) : null
}

export function withQuery(url: string, query: RequestExtras['query']): string {
  const pairs = Object.entries(query).map((pair) =>
    pair.map((text) => encodeURIComponent(text.toWellFormed())).join('='),
  )
  return pairs.length > 0 ? `${url}${url.includes('?') ? '&' : '?'}${pairs.join('&')}` : url
}
