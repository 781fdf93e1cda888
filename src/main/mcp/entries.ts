import path from 'node:path'
import { findNodeAtLocation, getNodeValue } from 'jsonc-parser'
import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Project } from '../../shared/threads.ts'
import { readJson } from '../config/json.ts'
import { readProjectFile } from '../system/real-path.ts'
import { describeIssues, lineOfKey, textOf } from '../system/text.ts'
import { parseTable, Word, type Table } from './table.ts'

const MAX_BYTES = 256 * 1024
const MAX_SERVERS = 100

/** A server as a file has it. A malformed one has a `problem`, and an empty table. */
export interface Entry {
  name: string
  table: Table
  problem: string | null
}

function entryOf(name: string, read: () => Table, where: () => string): Entry {
  try {
    return { name, table: read(), problem: null }
  } catch (error) {
    return { name, table: {}, problem: `${where()}: ${messageOf(error)}` }
  }
}

/** The servers of a config.toml. `text` gives the file's content, in which a malformed one's line is looked up. */
export function tomlEntries(file: string, text: () => string, tables: Record<string, unknown> = {}): Entry[] {
  return Object.keys(tables).map((name) => {
    const where = (): string => {
      const line = lineOfKey(text(), ['mcp_servers', name])
      return `${file}${line ? `, line ${line}` : ''}: [mcp_servers.${name}]`
    }
    return entryOf(name, () => parseTable(tables[name]), where)
  })
}

/** Only what `.mcp.json` has. A project cannot mark a server as required, or name one of the user's secrets. */
const JsonEntry = z.object({
  type: z.enum(['stdio', 'http', 'streamable-http'], 'must be "stdio" or "http"; "sse" is not supported').optional(),
  command: z.string().optional(),
  args: z.array(Word).optional(),
  env: z.record(z.string(), Word).optional(),
  cwd: z.string().optional(),
  url: z.string().optional(),
  headers: z.record(z.string(), Word).optional(),
})

function tableFromJson(written: unknown): Table {
  const { data, error } = JsonEntry.safeParse(written)
  if (error) throw new Refusal(describeIssues(error))
  const { type: _type, headers, ...same } = data
  return parseTable({ ...same, ...(headers && { http_headers: headers }), expand_variables: true })
}

export const mcpJsonOf = (project: Project): string => path.join(project.path, '.mcp.json')

/** For a project whose folder is granted. */
export async function projectEntries(project: Project): Promise<Entry[]> {
  const file = mcpJsonOf(project)
  const { root, at } = readJson(file, textOf(await readProjectFile(project.path, file, MAX_BYTES)))
  if (!root || (root.type === 'object' && root.children?.length === 0)) return []
  const servers = findNodeAtLocation(root, ['mcpServers'])
  if (servers?.type !== 'object')
    throw new Refusal(`${at((servers ?? root).offset)}: expected an object "mcpServers" that names the servers`)
  const properties = servers.children ?? []
  if (properties.length > MAX_SERVERS) throw new Refusal(`${file} names more than ${MAX_SERVERS} servers.`)

  const entries = new Map<string, Entry>()
  for (const { offset, children: [key, value] = [] } of properties) {
    const name = String(key?.value)
    const read = (): Table => {
      if (entries.has(name)) throw new Refusal('another server has the same name')
      return tableFromJson(value && getNodeValue(value))
    }
    const entry = entryOf(name, read, () => `${at(offset)}: ${name}`)
    entries.set(name, entry)
  }
  return [...entries.values()]
}
