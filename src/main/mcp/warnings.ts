import type { Thread } from '../../shared/threads.ts'
import type { McpOptions } from './definitions.ts'
import { isTiedTo } from './folders.ts'
import type { Server } from './server.ts'

/** Why a server's tools are missing, or will not work. */
function whyUnavailable({ definition: { name, standing, table, file }, cause, awaited }: Server): string | null {
  if (standing === 'disabled') return null
  if (standing === 'awaiting-consent') return `The MCP server ${name} in ${file} waits for your consent, in Settings.`
  if (cause) return table ? `The MCP server ${name} is not running. ${cause}` : `An MCP server is left out: ${cause}`
  return awaited ? `The MCP server ${name} is still starting. Its tools are offered once it is ready.` : null
}

function whyMisplaced(thread: Thread, { definition, usable }: Server, options: McpOptions): string | null {
  const project = options.permissions.leftBehindBy(thread)
  if (!project || !usable || !isTiedTo(project, definition, options)) return null
  return `The MCP server ${definition.name} is set up with a path in ${project}. What it reads or changes there is not in this thread’s worktree.`
}

/** What a thread's user should know about its servers. */
export const warningsFor = (thread: Thread, servers: Server[], options: McpOptions): string[] =>
  servers
    .flatMap((server) => [whyUnavailable(server), whyMisplaced(thread, server, options)])
    .filter((warning) => warning !== null)
