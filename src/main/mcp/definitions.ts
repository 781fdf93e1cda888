import { existsSync, readFileSync } from 'node:fs'
import path from 'node:path'
import type { SandboxStatus } from '../../shared/access.ts'
import { messageOf } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { McpServerRef } from '../../shared/mcp.ts'
import type { Project } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import { readConfig } from '../config/config-file.ts'
import type { Keys } from '../config/keys.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { ConfinedPrograms } from '../sandbox/confined-programs.ts'
import type { Store } from '../store/store.ts'
import { digestOf } from '../system/digest.ts'
import type { Environment } from '../system/environment.ts'
import { textOf } from '../system/text.ts'
import { mcpJsonOf, projectEntries, tomlEntries, type Entry } from './entries.ts'
import { scriptDigests } from './scripts.ts'
import { expand, type Expansion } from './table.ts'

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

/** A server as its file, the environment and the user's consent define it. */
export interface Definition extends Entry, Expansion, McpServerRef {
  file: string
  /** What runs or is reached. An allowed tool, a consent and a remembered list of tools all hold for this alone. */
  identity: string
  standing: 'on' | 'disabled' | 'awaiting-consent'
}

/** The agent can change what such a program loads, so each thread runs its own, where its commands run. */
export const isProjectProgram = ({ projectId, table }: Definition): boolean =>
  projectId !== null && table.command !== undefined

export const consentSubject = (name: string): string => `mcp:${name}`

const unreadable = (file: string, error: unknown): Entry[] => [
  { name: path.basename(file), table: {}, problem: messageOf(error) },
]

export function userDefinitions({ warrantHome, environment }: McpOptions): Definition[] {
  const file = warrantHome.file('config.toml')
  let entries: Entry[]
  try {
    entries = tomlEntries(file, () => textOf(readFileSync(file)), readConfig(warrantHome).mcp_servers)
  } catch (error) {
    entries = unreadable(file, error)
  }
  return entries.map((entry) => {
    const expansion = expand(entry.table, environment)
    const { command, args = [], cwd, url, enabled = true } = expansion.expanded
    const identity = digestOf(url ?? [command, args, cwd])
    return { ...entry, ...expansion, projectId: null, file, identity, standing: enabled ? 'on' : 'disabled' }
  })
}

export async function projectDefinitions(options: McpOptions, project: Project): Promise<Definition[]> {
  const { warrantHome, environment, store } = options
  const file = mcpJsonOf(project)
  if (!existsSync(file)) return []
  const definitions: Definition[] = []
  for (const entry of await projectEntries(project).catch((error: unknown) => unreadable(file, error))) {
    if (entry.table.enabled === false) continue
    const expansion = expand(entry.table, environment)
    const scripts = await scriptDigests(warrantHome, project.path, expansion.expanded)
    const identity = digestOf(project.path, entry.table, scripts)
    const consent = store.consents.get(project.id, consentSubject(entry.name))
    const answer = consent?.given ? 'on' : 'disabled'
    const standing = consent?.digest === identity ? answer : 'awaiting-consent'
    const defined = { ...entry, ...expansion, projectId: project.id, file, identity }
    definitions.push({ ...defined, standing: entry.problem ? 'on' : standing })
  }
  return definitions
}
