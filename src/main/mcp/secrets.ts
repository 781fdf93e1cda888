import * as z from 'zod'
import type { McpServerRef } from '../../shared/mcp.ts'
import type { Keys } from '../config/keys.ts'
import { digestOf } from '../system/digest.ts'
import type { Environment } from '../system/environment.ts'
import { expand, type Table } from './table.ts'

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

  constructor({ keys, environment }: { keys: Keys; environment: Environment }, ref: McpServerRef, table: Table) {
    const { url, command } = expand(table, environment).table
    this.address = url ?? `command ${command}`
    this.#keys = keys
    this.#key = `mcp:${digestOf(ref.projectId, ref.name, this.address)}`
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
