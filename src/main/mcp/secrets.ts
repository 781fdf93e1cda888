import * as z from 'zod'
import type { McpServerRef } from '../../shared/mcp.ts'
import type { Config } from '../config/config-file.ts'
import type { Keys } from '../config/keys.ts'
import { digestOf } from '../system/digest.ts'
import { looksSecret } from '../system/environment.ts'
import type { Table } from './table.ts'

/** With USE_OAUTH=true taken for a secret, every "true" in the server's results would be blotted out. */
const PLAIN = /^(true|false|yes|no|on|off|none|null|auto|basic|bearer|oauth2?|token|\d{0,5})$/i

const isNamedSecret = (name: string, value = ''): boolean => looksSecret(name.replaceAll('-', '_'), value)
export const isSecret = (name: string, value: string): boolean => isNamedSecret(name, value) && !PLAIN.test(value)

/** Such as the key after `--api-key`, or in an address's query. */
export function secretsInLine({ args = [], url = '' }: Table): string[] {
  const flags = args.map((arg, index) => {
    const [, name = args[index - 1]?.match(/^--[\w-]+$/)?.[0] ?? '', value = arg] = /^([\w-]+)=(.*)$/.exec(arg) ?? []
    return [name, value.startsWith('-') ? '' : value] as const
  })
  return [...flags, ...(URL.parse(url)?.searchParams ?? [])].flatMap(([name, value]) =>
    isSecret(name, value) ? [value] : [],
  )
}

/** Apart from the rest of the table, so that a fault elsewhere in it exposes nothing. */
const Named = z
  .object({
    bearer_token_env_var: z.string().optional().catch(undefined),
    env_http_headers: z.record(z.string(), z.string()).optional().catch(undefined),
  })
  .catch({})

/** The variables from which the user's servers take their token, or a header that is named like a secret. */
export function tokenVariablesIn({ mcp_servers: tables = {} }: Config): string[] {
  return Object.values(tables).flatMap((table) => {
    const { bearer_token_env_var: token, env_http_headers: headers = {} } = Named.parse(table)
    const secret = Object.entries(headers).filter((names) => names.some((name) => isNamedSecret(name)))
    return [...(token ? [token] : []), ...secret.map(([, variable]) => variable)]
  })
}

const Secrets = z.object({
  token: z.string().optional(),
  /** Of variables for a program, of headers for an address. */
  values: z.record(z.string(), z.string()).default({}),
  signIn: z
    .object({
      client: z.looseObject({ client_id: z.string() }),
      tokens: z.looseObject({ access_token: z.string(), token_type: z.string(), refresh_token: z.string().optional() }),
    })
    .optional(),
})
export type Secrets = z.infer<typeof Secrets>

/** One server's secrets. They are kept under its address or program, so that no other ever gets them. */
export class SecretStore {
  readonly address: string
  readonly #keys: Keys
  readonly #key: string

  constructor(keys: Keys, { projectId, name, expanded }: McpServerRef & { expanded: Table }) {
    this.address = expanded.url ?? `command ${expanded.command}`
    this.#keys = keys
    this.#key = `mcp:${digestOf(projectId, name, this.address)}`
  }

  read(): Secrets {
    return Secrets.parse(JSON.parse(this.#keys.get(this.#key) ?? '{}'))
  }

  change(changes: Partial<Secrets>): void {
    const secrets = { ...this.read(), ...changes }
    if (secrets.token || secrets.signIn || Object.keys(secrets.values).length > 0)
      this.#keys.set(this.#key, JSON.stringify(secrets))
    else this.forget()
  }

  forget(): void {
    this.#keys.delete(this.#key)
  }
}
