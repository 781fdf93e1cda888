import path from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { describeIssues } from '../system/text.ts'
import { parseTable, Word, type Table } from './table.ts'

const text = z.string().optional()
const names = z.array(z.string()).optional()

/** A server of `.mcp.json`, in the spellings of the programs that read one. A project cannot mark it as required. */
const JsonEntry = z.object({
  type: z
    .string()
    .regex(/^(stdio|local|remote|url|sse|(streamable[-_]?)?http)$/i, 'must be "stdio", "http" or "sse"')
    .optional(),
  ...{ command: text, cwd: text, url: text, serverUrl: text, httpUrl: text, bearer_token_env_var: text },
  ...{ env_vars: names, enabled_tools: names, includeTools: names, tools: names.catch(undefined) },
  ...{ disabled_tools: names, disabledTools: names, excludeTools: names },
  args: z.array(Word).optional(),
  env: z.record(z.string(), Word).optional(),
  headers: z.record(z.string(), Word).optional(),
  oauth: z.object({ clientId: text, callbackPort: z.int().optional() }).optional().catch(undefined),
  enabled: z.boolean().optional(),
  disabled: z.boolean().optional(),
  headersHelper: z.never('Warrant runs no program for headers. Put them in "headers", with ${VARIABLE}').optional(),
})

const PROJECT_FOLDER = /\$\{(CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT|workspaceFolder|workspaceRoot)(:-[^}]*)?\}/g

/** Other programs' variables, as Warrant writes them. */
function respelled(value: unknown, project: string): unknown {
  if (Array.isArray(value)) return value.map((each) => respelled(each, project))
  if (typeof value === 'object' && value !== null)
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, respelled(each, project)]))
  if (typeof value !== 'string') return value
  const [prompt] = /\$\{(input|user_config)[:.][^}]*\}/.exec(value) ?? []
  if (prompt) throw new Refusal(`${prompt} is a value that another program asks for. Write \${VARIABLE} in its place`)
  return value
    .replace(PROJECT_FOLDER, () => project)
    .replaceAll('${env:', '${')
    .replaceAll('${userHome}', '${HOME}')
}

const isGiven = ([, value]: [string, unknown]): boolean => value !== undefined && value !== null

export function tableFromJson(written: unknown, project: string): Table {
  const fields = z.record(z.string(), z.unknown()).safeParse(written).data
  if (!fields) throw new Refusal('expected an object with a "command" or a "url"')
  // The project's folder is named from where the server starts, so that a worktree's copy stays in the worktree.
  const cwd = respelled(fields['cwd'], '.')
  const from = typeof cwd === 'string' ? cwd : '.'
  const folder =
    /^[.\w]/.test(from) && !path.isAbsolute(from) ? path.relative(path.join(project, from), project) : project
  const given = Object.entries({ ...fields, cwd }).filter(isGiven)
  const { data, error } = JsonEntry.safeParse(respelled(Object.fromEntries(given), folder || '.'))
  if (error) throw new Refusal(describeIssues(error))

  const { command, args, oauth, bearer_token_env_var: token, env_vars: passed } = data
  const url = data.url ?? data.serverUrl ?? data.httpUrl
  if (url?.trim() === '' && !command) throw new Refusal('its url is empty, and still has to be filled in')
  // Every list of tools holds, whichever spellings an entry mixes.
  const allowed = [data.enabled_tools, data.includeTools, data.tools].flatMap((list) =>
    list && !list.includes('*') ? [list] : [],
  )
  const denied = [data.disabled_tools, data.disabledTools, data.excludeTools].flatMap((list) => list ?? [])
  const table = {
    ...{ command, args, cwd: data.cwd, url: url || undefined, expand_variables: true },
    env: passed ? { ...Object.fromEntries(passed.map((name) => [name, `\${${name}:-}`])), ...data.env } : data.env,
    http_headers: token ? { ...data.headers, Authorization: `Bearer \${${token}}` } : data.headers,
    oauth: oauth && { client_id: oauth.clientId, callback_port: oauth.callbackPort },
    enabled: data.disabled || data.enabled === false ? false : undefined,
    enabled_tools: allowed[0]?.filter((name) => allowed.every((list) => list.includes(name))),
    disabled_tools: denied.length > 0 ? denied : undefined,
  }
  return parseTable(Object.fromEntries(Object.entries(table).filter(isGiven)))
}
