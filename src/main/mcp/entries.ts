import path from 'node:path'
import { findNodeAtLocation, getNodeValue, type Node } from 'jsonc-parser'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Project } from '../../shared/threads.ts'
import { readJson } from '../config/json.ts'
import { readProjectFile } from '../system/real-path.ts'
import { lineOfKey, textOf } from '../system/text.ts'
import { tableFromJson } from './json-entry.ts'
import { parseTable, type Table } from './table.ts'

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

/** Where programs list the servers. A plugin's file has them at the top. */
const LISTS = ['mcpServers', 'servers', 'mcp_servers']
const TARGETS = ['command', 'url', 'serverUrl', 'httpUrl']

function serversIn(root: Node): Node | undefined {
  const isServer = ({ children: [, value] = [] }: Node) =>
    value && TARGETS.some((key) => findNodeAtLocation(value, [key]))
  const listed = LISTS.map((key) => findNodeAtLocation(root, [key])).find(Boolean)
  return listed ?? (root.children?.some(isServer) ? root : undefined)
}

export const mcpJsonOf = (project: Project): string => path.join(project.path, '.mcp.json')

/** For a project whose folder is granted. */
export async function projectEntries(project: Project): Promise<Entry[]> {
  const file = mcpJsonOf(project)
  const { root, at } = readJson(file, textOf(await readProjectFile(project.path, file, MAX_BYTES)))
  if (!root || (root.type === 'object' && root.children?.length === 0)) return []
  const servers = serversIn(root)
  if (servers?.type !== 'object')
    throw new Refusal(`${at((servers ?? root).offset)}: expected an object "mcpServers" that names the servers`)
  const properties = servers.children ?? []
  if (properties.length > MAX_SERVERS) throw new Refusal(`${file} names more than ${MAX_SERVERS} servers.`)

  const entries = new Map<string, Entry>()
  for (const { offset, children: [key, value] = [] } of properties) {
    const name = String(key?.value)
    // JSON has no comments, so people write them as keys.
    if (value?.type === 'string' && /^[_$/#]|^(comment|description|version)$/.test(name)) continue
    const read = (): Table => {
      if (entries.has(name)) throw new Refusal('another server has the same name')
      return tableFromJson(value && getNodeValue(value), project.path)
    }
    const entry = entryOf(name, read, () => `${at(offset)}: ${name}`)
    entries.set(name, entry)
  }
  return [...entries.values()]
}
