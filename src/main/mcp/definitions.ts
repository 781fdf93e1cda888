import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import path from 'node:path'
import type { SandboxStatus } from '../../shared/access.ts'
import { messageOf } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { McpServerRef } from '../../shared/mcp.ts'
import type { Project } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import { readConfig } from '../config/config-file.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Keys } from '../config/keys.ts'
import type { ConfinedPrograms } from '../sandbox/confined-programs.ts'
import type { Store } from '../store/store.ts'
import { digestOf } from '../system/digest.ts'
import type { Environment } from '../system/environment.ts'
import { readProjectFile } from '../system/real-path.ts'
import { lineOfKey, textOf } from '../system/text.ts'
import { codePathsOf } from './code-paths.ts'
import { secretsInLine } from './secret-values.ts'
import { expand, holdsVariable, parseTable, type Table, type Entry } from './table.ts'

export interface McpOptions {
  warrantHome: WarrantHome
  store: Store
  permissions: Permissions
  environment: Environment
  keys: Keys
  attended: boolean
  sandboxStatus(): Promise<SandboxStatus>
  programsOf(threadId: ThreadId): ConfinedPrograms
}

/** A server as a file has it. */
export type Definition = Entry &
  McpServerRef & {
    file: string
    /** What runs or is reached. An allowed tool, a consent and a remembered list of tools all hold for this alone. */
    identity: string
    standing: 'on' | 'disabled' | 'awaiting-consent'
    /** The thread that this copy of a project's program serves. */
    threadId?: ThreadId
  }

const MAX_BYTES = 256 * 1024

/** The agent can change what such a program loads, so each thread runs its own, where its commands run. */
export const isProjectProgram = ({ projectId, table }: Definition): boolean =>
  projectId !== null && table?.command !== undefined

export const consentSubject = (name: string): string => `mcp:${name}`

/** `text` gives the file's content, in which a malformed server's line is looked up. */
export function entriesOf(file: string, text: () => string, tables: Record<string, unknown> = {}): Entry[] {
  return Object.entries(tables).map(([name, written]) => {
    try {
      return { name, table: parseTable(written), problem: null }
    } catch (error) {
      const line = lineOfKey(text(), ['mcp_servers', name])
      return {
        name,
        table: null,
        problem: `${file}${line ? `, line ${line}` : ''}: [mcp_servers.${name}]: ${messageOf(error)}`,
      }
    }
  })
}

const unreadable = (file: string, error: unknown): Entry[] => [
  { name: path.basename(file), table: null, problem: messageOf(error) },
]

export function userDefinitions({ warrantHome, environment }: McpOptions): Definition[] {
  const file = warrantHome.file('config.toml')
  let entries: Entry[]
  try {
    entries = entriesOf(file, () => textOf(readFileSync(file)), readConfig(warrantHome).mcp_servers)
  } catch (error) {
    entries = unreadable(file, error)
  }
  return entries.map((entry) => {
    const { command, args = [], cwd, url, enabled = true } = expand(entry.table ?? {}, environment).table
    const identity = digestOf(url ?? [command, args, cwd])
    return { ...entry, projectId: null, file, identity, standing: enabled ? 'on' : 'disabled' }
  })
}

export const mcpJsonOf = (project: Project): string => path.join(project.path, '.mcp.json')

/** For a project whose folder is granted. */
export async function projectEntries(project: Project): Promise<Entry[]> {
  const file = mcpJsonOf(project)
  const text = textOf(await readProjectFile(project.path, file, MAX_BYTES))
  return (await import('./mcp-json.ts')).parseMcpJson(file, text)
}

/** The agent can edit a script that the command names as easily as the command, so consent covers both. */
export async function scriptDigests({ warrantHome, environment }: McpOptions, folder: string, written: Table) {
  const { table } = expand(written, environment)
  const cwd = warrantHome.resolve(folder, table.cwd ?? '.')
  const digests: (string | null)[] = []
  for (const named of codePathsOf(table)) {
    const bytes = await readProjectFile(folder, warrantHome.resolve(cwd, named), limits.patchedFile).catch(() => null)
    digests.push(bytes && createHash('sha256').update(bytes).digest('hex'))
  }
  return digests
}

export async function projectDefinitions(options: McpOptions, project: Project): Promise<Definition[]> {
  const file = mcpJsonOf(project)
  if (!existsSync(file)) return []
  const definitions: Definition[] = []
  for (const entry of await projectEntries(project).catch((error: unknown) => unreadable(file, error))) {
    const identity = digestOf(project.path, entry.table, await scriptDigests(options, project.path, entry.table ?? {}))
    const answer = options.store.consents.get(project.id, consentSubject(entry.name))
    const answered = answer?.digest !== identity ? 'awaiting-consent' : answer.given ? 'on' : 'disabled'
    definitions.push({ ...entry, projectId: project.id, file, identity, standing: entry.table ? answered : 'on' })
  }
  return definitions
}

function whereItRuns({ table, projectId }: Definition, hasSandbox: boolean): string {
  if (table?.url) return 'What the agent passes to its tools is sent to this address.'
  if (!projectId) return 'It runs outside the sandbox with your rights, so the grants do not limit it.'
  return hasSandbox
    ? 'It runs in each thread’s sandbox, with that thread’s folders and hosts, unless the thread has Full access.'
    : 'There is no sandbox on this machine, so it starts only in a thread with Full access, and has your rights there.'
}

/** What the user should know before it runs. */
export function cautionOf(definition: Definition, environment: Environment, hasSandbox: boolean): string | null {
  const { table } = definition
  if (!table) return null
  const { used, missing } = expand(table, environment)
  const variables = [...used, ...missing]
  const sentences = [
    whereItRuns(definition, hasSandbox),
    table.command &&
      table.trust_writable_files &&
      'It can load files that the agent can change, such as packages, which gives the agent a way out of the sandbox.',
    secretsInLine(table).some((secret) => !holdsVariable(table, secret)) &&
      `What looks like a key in its ${table.url ? 'address' : 'command line'} is stored as plain text.`,
    variables.length > 0 &&
      `It gets your ${variables.join(', ')}${isProjectProgram(definition) ? ', and the agent can change the code that it loads' : ''}.`,
  ]
  return sentences.filter(Boolean).join(' ')
}
