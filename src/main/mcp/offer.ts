import path from 'node:path'
import type { ThreadId } from '../../shared/ids.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Tool } from '../tools/tool.ts'
import { serverTool } from './call.ts'
import { resourceTool } from './resources.ts'
import type { Server } from './server.ts'
import { foundTools, searchTool } from './tool-search.ts'

/** Past either, the model finds tools by search, so that the prompt stays small. */
const MOST_TOOLS = 40
const MOST_BYTES = 32 * 1024

/** The tools for one request. Their order depends on their names alone, so that the provider's cache holds. */
export function offer(known: Server[], threadId: ThreadId, warrantHome: WarrantHome): Tool[] {
  const servers = known.filter(({ usable }) => usable)
  const named = servers.flatMap((server) => server.tools.map((tool) => serverTool(server, threadId, tool)))
  const all = [...new Map(named.map((tool) => [tool.spec.name, tool])).values()].toSorted((a, b) =>
    a.spec.name < b.spec.name ? -1 : 1,
  )
  const withResources = servers.filter(({ catalog }) => catalog?.resources)
  const resources = withResources.length > 0 ? [resourceTool(withResources, threadId)] : []
  if (all.length <= MOST_TOOLS && Buffer.byteLength(JSON.stringify(all.map(({ spec }) => spec))) <= MOST_BYTES)
    return [...resources, ...all]

  const names = servers.filter(({ tools }) => tools.length > 0).map(({ definition }) => definition.name)
  const foundFile = path.join(warrantHome.thread(threadId), 'found-tools.json')
  const found = new Set(foundTools(foundFile))
  return [...resources, searchTool(names, all, foundFile), ...all.filter(({ spec }) => found.has(spec.name))]
}
