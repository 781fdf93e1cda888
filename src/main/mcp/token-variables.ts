import * as z from 'zod'
import type { Config } from '../config/config-file.ts'
import { looksSecret } from '../system/environment.ts'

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
    const secret = Object.entries(headers).filter((names) =>
      names.some((name) => looksSecret(name.replaceAll('-', '_'), '')),
    )
    return [...(token ? [token] : []), ...secret.map(([, variable]) => variable)]
  })
}
