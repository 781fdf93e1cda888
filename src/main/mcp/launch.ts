import { mkdir, writeFile } from 'node:fs/promises'
import path from 'node:path'
import which from 'which'
import { Refusal } from '../../shared/errors.ts'
import type { Environment } from '../system/environment.ts'
import { isFolder, isInside } from '../system/paths.ts'
import { isWithinReach, trustedFolders } from '../system/trusted-path.ts'
import { codePathsOf } from './code-paths.ts'
import type { McpOptions } from './definitions.ts'
import type { ServerLog } from './log.ts'
import { isSecret, secretsInLine } from './secret-values.ts'
import type { Secrets } from './secrets.ts'
import { checkAddress, expand, type Table } from './table.ts'

export interface Program {
  argv: string[]
  cwd: string
  env: Environment
}

export interface Address {
  url: URL
  headers: Headers
}

/** What a server is started from. `project` is where a project's own server works: the project, or a worktree of it. */
export interface Starting {
  options: McpOptions
  table: Table
  project: string | null
  secrets: Secrets
  log: ServerLog
}

const INHERITED =
  /^(HOME|LOGNAME|USER|SHELL|TERM|LANG|LC_ALL|TZ|TMPDIR|TEMP|TMP|(LOCAL)?APPDATA|COMSPEC|HOME(DRIVE|PATH)|PATHEXT|PROGRAM(DATA|FILES)|SYSTEM(DRIVE|ROOT)|USER(NAME|PROFILE)|WINDIR)$/i

function refuseMissing(what: string, { keys }: McpOptions): never {
  const why = keys.storage === 'memory' ? ' Without a keychain, typed secrets last only until Warrant ends.' : ''
  throw new Refusal(`Warrant does not have ${what}. Edit the server in Settings and type it.${why}`)
}

function expanded({ options: { environment }, table: written, log }: Starting): Table {
  const { table, used, missing } = expand(written, environment)
  if (missing.length > 0) throw new Refusal(`It needs ${missing.join(', ')}, which is not set in your environment.`)
  const inherited = [...used, ...(table.env_vars ?? [])].map((name) => [name, environment[name]])
  for (const [name = '', value = ''] of [...inherited, ...Object.entries({ ...table.env, ...table.http_headers })])
    if (isSecret(name, value)) log.hide(value)
  for (const secret of secretsInLine(table)) log.hide(secret)
  return table
}

export function addressOf(starting: Starting): Address {
  const { options, secrets, log } = starting
  const { url = '', bearer_token_env_var: variable, ...table } = expanded(starting)
  checkAddress(url)
  const hidden = [
    ...Object.entries(table.env_http_headers ?? {}).map(([name, from]) => [name, options.environment[from]]),
    ...(table.secret_headers ?? []).map((name) => [
      name,
      secrets.values[name] ?? refuseMissing(`its ${name}`, options),
    ]),
  ]
  const token = variable
    ? options.environment[variable]
    : table.secret_token && (secrets.token ?? refuseMissing('its token', options))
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

/** The folders that an agent can write. One that was granted the whole home folder has nothing left to gain. */
function writableFolders({ warrantHome, permissions }: McpOptions): string[] {
  return warrantHome.narrowerThanUser([...permissions.writable(), warrantHome.file('caches')])
}

/** Not the project: npx, uv and Python all prefer what they find in the working folder. */
async function neutralFolder({ warrantHome }: McpOptions): Promise<string> {
  const folder = path.join(warrantHome.file('mcp'), 'work')
  await mkdir(folder, { recursive: true })
  // npx goes no further up than this in its search for packages and settings.
  await writeFile(path.join(folder, 'package.json'), '{}\n')
  return folder
}

/** Those that its table gives it. */
export const variablesOf = (starting: Starting): Environment => expanded(starting).env ?? {}

/** One that is `confined` may come from a folder that the agent can write, such as `.venv/bin`. */
export async function programOf(starting: Starting, { confined = false } = {}): Promise<Program> {
  const { options, project, secrets, log } = starting
  const { warrantHome, environment } = options
  const table = expanded(starting)
  const { command = '', args = [], trust_writable_files: trusted = false } = table
  const writable = trusted || confined ? [] : writableFolders(options)

  const env: Record<string, string> = {}
  for (const [name, value] of Object.entries(environment))
    if (value !== undefined && (INHERITED.test(name) || table.env_vars?.includes(name))) env[name] = value
  Object.assign(env, table.env)
  for (const name of table.secret_env ?? []) {
    env[name] = secrets.values[name] ?? environment[name] ?? refuseMissing(`its ${name}`, options)
    log.hide(env[name])
  }
  const searched = await trustedFolders(env['PATH'] ?? environment['PATH'] ?? environment['Path'], writable)
  // An empty PATH would mean the working folder.
  env['PATH'] = searched.join(path.delimiter) || '/usr/bin:/bin'

  const cwd = table.cwd
    ? warrantHome.resolve(project ?? warrantHome.user, table.cwd)
    : (project ?? (await neutralFolder(options)))
  if (!(await isFolder(cwd))) throw new Refusal(`Its working folder ${cwd} does not exist.`)
  const named = /[/\\]/.test(command) ? warrantHome.resolve(cwd, command) : command
  const file = await which(named, { path: env['PATH'], nothrow: true })
  if (!file) {
    const hint = /\s/.test(command) ? 'Give its arguments apart from it.' : 'Install it, or give its full path.'
    const unsearched = writable.length > 0 ? ' Folders that the agent can write are not searched.' : ''
    throw new Refusal(`There is no program ${command}. ${hint}${unsearched}`)
  }

  if (!project && !trusted) {
    for (const source of [
      ...(table.cwd ? [cwd] : []),
      file,
      ...codePathsOf(table).map((at) => warrantHome.resolve(cwd, at)),
    ])
      if (!isInside(warrantHome.file('mcp'), source) && (await isWithinReach(source, writable)))
        throw new Refusal(
          `It would run outside the sandbox from ${source}, which the agent can change. ` +
            'Move that out of the granted folders, or accept the risk in its settings (trust_writable_files = true).',
        )
  }
  return { argv: [file, ...args], cwd, env }
}
