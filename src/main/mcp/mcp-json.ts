import { findNodeAtLocation, getNodeValue } from 'jsonc-parser'
import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { readJson } from '../config/json.ts'
import { describeIssues } from '../system/text.ts'
import { type Entry, parseTable, Word, type Table } from './table.ts'

const MAX_SERVERS = 100

/** Only what the format has. A project cannot mark a server as required, or name one of the user's secrets. */
const Written = z.object({
  type: z.enum(['stdio', 'http', 'streamable-http'], 'must be "stdio" or "http"; "sse" is not supported').optional(),
  command: z.string().optional(),
  args: z.array(Word).optional(),
  env: z.record(z.string(), Word).optional(),
  cwd: z.string().optional(),
  url: z.string().optional(),
  headers: z.record(z.string(), Word).optional(),
})

function tableFrom(written: unknown): Table {
  const { data, error } = Written.safeParse(written)
  if (error) throw new Refusal(describeIssues(error))
  const { type: _type, headers, ...same } = data
  return parseTable({ ...same, ...(headers && { http_headers: headers }), expand_variables: true })
}

/** The servers of a `.mcp.json`. */
export function parseMcpJson(file: string, text: string): Entry[] {
  const { root, at } = readJson(file, text)
  if (!root || (root.type === 'object' && root.children?.length === 0)) return []
  const servers = findNodeAtLocation(root, ['mcpServers'])
  if (servers?.type !== 'object')
    throw new Refusal(`${at((servers ?? root).offset)}: expected an object "mcpServers" that names the servers`)
  const properties = servers.children ?? []
  if (properties.length > MAX_SERVERS) throw new Refusal(`${file} names more than ${MAX_SERVERS} servers.`)

  const entries = new Map<string, Entry>()
  for (const { offset, children: [key, value] = [] } of properties) {
    const name = String(key?.value)
    try {
      if (entries.has(name)) throw new Refusal('another server has the same name')
      entries.set(name, { name, table: tableFrom(value && getNodeValue(value)), problem: null })
    } catch (error) {
      entries.set(name, { name, table: null, problem: `${at(offset)}: ${name}: ${messageOf(error)}` })
    }
  }
  return [...entries.values()]
}
