import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { defineTool, type Tool } from '../tools/tool.ts'
import { callServer, type Wanted } from './call.ts'
import type { Server } from './server.ts'

const list: Omit<Wanted, 'readOnly'> = {
  name: 'resources/list',
  description: 'Lists the server’s resources.',
  arguments: {},
  async send(client, options) {
    const { resources } = await client.listResources(undefined, options)
    // Many servers have no templates, and say so with an error.
    const templates = await client.listResourceTemplates(undefined, options).catch(() => null)
    const rows = [...resources, ...(templates?.resourceTemplates ?? [])].map((each) =>
      ['uri' in each ? each.uri : each.uriTemplate, each.name, each.description].filter(Boolean).join(' | '),
    )
    return { content: [{ type: 'text', text: rows.join('\n') || 'It has no resources now.' }] }
  },
}

const read = (uri: string): Omit<Wanted, 'readOnly'> => ({
  name: 'resources/read',
  description: 'Reads one of the server’s resources.',
  arguments: { uri },
  async send(client, options) {
    const { contents } = await client.readResource({ uri }, options)
    return { content: contents.map((resource) => ({ type: 'resource', resource })) }
  },
})

/** `servers` are those that have resources. */
export function resourceTool(servers: Server[], threadId: ThreadId): Tool {
  const names = servers.map(({ definition }) => definition.name).join(', ')
  return defineTool({
    name: 'read_mcp_resource',
    description: `Reads a resource of an MCP server (${names}). Without uri, lists its resources.`,
    schema: z.object({ server: z.string(), uri: z.string().optional() }),
    async run({ server: name, uri }, context) {
      const server = servers.find(({ definition }) => definition.name === name)
      if (!server) throw new Refusal(`${name} is not an MCP server with resources. Those are: ${names}.`)
      return callServer(server, threadId, { ...(uri ? read(uri) : list), readOnly: true }, context)
    },
  })
}
