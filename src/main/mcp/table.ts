import * as z from 'zod'
import { FieldRefusal, Refusal } from '../../shared/errors.ts'
import { BaseUrl } from '../config/config-file.ts'
import type { Environment } from '../system/environment.ts'
import { describeIssues } from '../system/text.ts'

/** People write a port or a switch without quotes. */
export const Word = z
  .union([z.string(), z.number(), z.boolean()], 'must be text')
  .transform(String)
  .refine((word) => !word.includes('\0'), 'must not hold a NUL character')

const variable = z.string().regex(/^[^\s=]+$/, 'is not the name of a variable')
const header = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not the name of a header')
/** Of a faulty name, a record would say only "Invalid key". */
const NAMES: z.core.$ZodRecordParams = {
  error: (issue) => (issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined),
}
const seconds = Word.transform(Number).pipe(z.number('must be a number of seconds').positive().max(86_400))

/** One `[mcp_servers.NAME]`. Keys that Warrant does not know are ignored. */
const Table = z.object({
  command: z.string().trim().min(1).optional(),
  args: z.array(Word).optional(),
  env: z.record(variable, Word, NAMES).optional(),
  env_vars: z.array(z.union([variable, z.object({ name: variable }).transform(({ name }) => name)])).optional(),
  cwd: z.string().min(1).optional(),

  url: z.string().trim().min(1).optional(),
  bearer_token_env_var: variable.optional(),
  http_headers: z.record(header, Word, NAMES).optional(),
  env_http_headers: z.record(header, variable, NAMES).optional(),
  scopes: z.array(z.string()).optional(),
  oauth: z
    .object({ client_id: z.string().optional(), callback_port: z.int().min(1).max(65_535).optional() })
    .optional(),

  enabled: z.boolean().optional(),
  required: z.boolean().optional(),
  enabled_tools: z.array(z.string()).optional(),
  disabled_tools: z.array(z.string()).optional(),
  startup_timeout_sec: seconds.optional(),
  startup_timeout_ms: z.int().positive().max(86_400_000).optional(),
  tool_timeout_sec: seconds.optional(),

  // The rest are Warrant's own. The first three name values that are in the keychain.
  secret_env: z.array(variable).optional(),
  secret_headers: z.array(header).optional(),
  secret_token: z.boolean().optional(),
  expand_variables: z.boolean().optional(),
  trust_writable_files: z.boolean().optional(),
})
export type Table = z.infer<typeof Table>

const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g

export const holdsVariable = (table: Table, text: string): boolean =>
  table.expand_variables === true && text.search(VARIABLE) >= 0

export function checkAddress(url: string): void {
  const checked = BaseUrl.safeParse(url)
  if (!checked.success) throw new FieldRefusal('url', `its url ${describeIssues(checked.error)}`)
}

export function parseTable(written: unknown): Table {
  const { data: table, error } = Table.safeParse(written)
  if (error) throw new FieldRefusal(String(error.issues[0]?.path[0]), describeIssues(error))
  if (!table.command === !table.url) throw new Refusal('it needs either a command or a url, and not both')
  if (table.url && !holdsVariable(table, table.url)) checkAddress(table.url)
  return table
}

export interface Expansion {
  expanded: Table
  /** The variables that were put in, and those that are not set and have no default. */
  used: string[]
  missing: string[]
}

/** Puts in `${VAR}` and `${VAR:-default}`, where the table asks for it. */
export function expand(table: Table, environment: Environment): Expansion {
  const used = new Set<string>()
  const missing = new Set<string>()
  const text = (written: string): string =>
    written.replace(VARIABLE, (whole, name: string, fallback: string | undefined) => {
      const set = Object.hasOwn(environment, name) ? environment[name] : undefined
      const value = fallback === undefined ? set : set || fallback
      ;(value === undefined ? missing : used).add(name)
      return value ?? whole
    })
  const values = (record: Record<string, string> | undefined) =>
    record && Object.fromEntries(Object.entries(record).map(([name, value]) => [name, text(value)]))
  const { command, args, env, cwd, url, http_headers } = table
  const changes = table.expand_variables && {
    command: command && text(command),
    args: args?.map(text),
    env: values(env),
    cwd: cwd && text(cwd),
    url: url && text(url),
    http_headers: values(http_headers),
  }
  return { expanded: { ...table, ...changes }, used: [...used], missing: [...missing] }
}

export function startupSeconds({ startup_timeout_sec: sec, startup_timeout_ms: ms }: Table): number | null {
  return sec ?? (ms ? ms / 1000 : null)
}

export function offers({ enabled_tools: enabled, disabled_tools: disabled }: Table, tool: string): boolean {
  return (enabled?.includes(tool) ?? true) && !disabled?.includes(tool)
}
