import { existsSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import type { McpImport, McpSource } from '../../shared/mcp.ts'
import { notGranted } from '../access/path-check.ts'
import { digestOf } from '../system/digest.ts'
import { readRealFile, realPathOf } from '../system/real-path.ts'
import { parseToml, textOf } from '../system/text.ts'
import type { McpOptions } from './definitions.ts'
import { hasServer, saveServer } from './editing.ts'
import { mcpJsonOf, projectEntries, tomlEntries, type Entry } from './entries.ts'
import { settingsOf } from './settings.ts'
import type { Table } from './table.ts'

const CodexConfig = z.object({ mcp_servers: z.record(z.string(), z.unknown()).optional() })

/** A project's server runs in the project. A copy of it does so only if its command line needs that. */
function placed(table: Table, project: string): Table {
  const { command, args = [], cwd } = table
  if (!command) return table
  const isRelative = (word: string) => word !== '' && !path.isAbsolute(word) && existsSync(path.join(project, word))
  const needed = cwd !== undefined || args.some(isRelative) || (command.includes('/') && isRelative(command))
  return needed && !/^[~$]/.test(cwd ?? '') ? { ...table, cwd: path.resolve(project, cwd ?? '.') } : table
}

async function read(options: McpOptions, source: McpSource): Promise<{ file: string; entries: Entry[] }> {
  const { warrantHome, store, permissions } = options
  if (source.kind === 'codex') {
    const file = path.join(warrantHome.codex, 'config.toml')
    const text = textOf(await readRealFile(await realPathOf(file), limits.message))
    return { file, entries: tomlEntries(file, () => text, parseToml(file, text, CodexConfig).mcp_servers) }
  }
  const project = store.projects.get(source.projectId)
  if (!permissions.isGranted(project.path)) throw notGranted(project.path)
  const entries = (await projectEntries(project)).map((entry) => ({
    ...entry,
    table: placed(entry.table, project.path),
  }))
  return { file: mcpJsonOf(project), entries }
}

export async function previewImport(options: McpOptions, source: McpSource): Promise<McpImport> {
  const { file, entries } = await read(options, source)
  return {
    file,
    digest: digestOf(entries),
    servers: entries.map(({ name, table, problem }) => ({
      name,
      // Nothing of a project's is hidden: the user has to see what would run.
      settings: problem ? null : settingsOf(name, table, source.kind === 'codex' ? 'hidden' : 'shown'),
      problem,
      exists: hasServer(options, name),
    })),
  }
}

/** Values that look secret go to the keychain, not to config.toml. */
export async function importServers(options: McpOptions, source: McpSource, digest: string, names: string[]) {
  const { file, entries } = await read(options, source)
  if (digestOf(entries) !== digest) throw new Refusal(`${file} changed while you were reading it. Look again.`)
  const chosen = names.map((name) => {
    const entry = entries.find((other) => other.name === name)
    if (!entry || entry.problem) throw new Refusal(entry?.problem ?? `${file} has no server named ${name}.`)
    return entry
  })
  for (const { name, table } of chosen)
    await saveServer(
      options,
      hasServer(options, name) ? name : null,
      settingsOf(name, table, 'to-be-kept-secret'),
      table,
    )
}
