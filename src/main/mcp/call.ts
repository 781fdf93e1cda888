import type { CallToolResult } from '@modelcontextprotocol/client'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { BodyOf } from '../../shared/items.ts'
import { headOf } from '../../shared/text.ts'
import { argumentsOf, fitTo, listArguments, propertiesOf } from '../tools/arguments.ts'
import { refreshAndMend } from '../tools/placeholders.ts'
import type { Tool, ToolContext, ToolResult } from '../tools/tool.ts'
import type { Caller } from './calls.ts'
import type { ServerTool } from './catalog.ts'
import type { Connection, Send } from './connection.ts'
import { isProjectProgram } from './definitions.ts'
import { readResult } from './results.ts'
import type { Server } from './server.ts'
import { offers } from './table.ts'
import { specOf } from './tool-spec.ts'

const SHOWN_CHARS = 8192
const ON_THIS_MACHINE = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/i

/** One request to a server, as the gate and the timeline name it. */
export interface Wanted extends Omit<ServerTool, 'schema'> {
  arguments: Record<string, unknown>
  send: Send<CallToolResult>
}

/** Sends the request once, and shows it as an item. */
async function request(
  server: Server,
  connection: Connection,
  { body, caller, send }: { body: BodyOf<'mcp_tool_call'>; caller: Caller; send: Wanted['send'] },
  context: ToolContext,
): Promise<ToolResult> {
  const { signal, changes, secrets } = context
  const { confined } = connection
  const item = context.show(body)
  let sent = false
  try {
    const result = await connection.request(caller, (client, options) => {
      sent = true
      if (!confined) changes.outside.add(`called ${body.tool} of the MCP server ${body.server}`)
      return send(client, options)
    })
    server.answered()
    const mended = await refreshAndMend(context)
    const { images, ...read } = await readResult(result, context.images)
    const text =
      secrets.hide(server.log.redact(result.isError ? connection.withObstacle(read.text) : read.text)) + mended
    item.finish(result.isError ? 'failed' : 'completed', { result: headOf(text, SHOWN_CHARS), images })
    return result.isError ? { text: `error: ${text}`, effect: 'failed' } : { text, image: images[0] }
  } catch (error) {
    const outcomeUnknown = sent && (signal.aborted || !(error instanceof Refusal))
    const why = signal.aborted ? 'the turn was stopped' : server.log.redact(connection.withObstacle(messageOf(error)))
    item.finish(signal.aborted ? 'interrupted' : 'failed', { result: headOf(why, SHOWN_CHARS), outcomeUnknown })
    const text = outcomeUnknown
      ? `error: outcome unknown: ${why}\nThe call may or may not have had its effect. Find out which before you repeat it.`
      : `error: ${why}`
    return { text, effect: 'failed' }
  } finally {
    for (const host of confined?.reachedHosts ?? []) changes.outside.add(`reached ${host}`)
    confined?.reachedHosts.clear()
  }
}

/** Passes the gate, and calls the server. What it changes on this machine is the turn's. */
export async function callServer(
  server: Server,
  threadId: ThreadId,
  { name: tool, description, readOnly, send, ...wanted }: Wanted,
  context: ToolContext,
): Promise<ToolResult> {
  const { gate, signal, changes } = context
  const { name, identity, table } = server.definition
  const sandboxed = isProjectProgram(server.definition) && gate.mode !== 'full-access'
  const shown = { server: name, tool, arguments: JSON.stringify(wanted.arguments, null, 2) }
  const allowedBy = await gate.tool({ ...shown, identity, description, sandboxed }, { readOnly })
  const checkUnchanged = (): void => {
    if (server.definition.identity !== identity || !server.usable || !offers(server.definition.table, tool))
      throw new Refusal(`the MCP server ${name} was changed or turned off meanwhile, so nothing ran.`)
  }
  async function connect(): Promise<Connection> {
    checkUnchanged()
    server.users.set(threadId, true)
    const connection = await server.awaitConnection(signal, `the MCP server ${name} is not running, so nothing ran.`)
    checkUnchanged()
    return connection
  }
  const body: BodyOf<'mcp_tool_call'> = {
    type: 'mcp_tool_call',
    ...shown,
    allowedBy,
    result: '',
    images: [],
    outcomeUnknown: false,
  }
  const caller: Caller = { threadId, signal, readOnly, ask: (form, withdrawn) => gate.question(form, withdrawn) }
  const call = (connection: Connection) => request(server, connection, { body, caller, send }, context)

  // The agent can change a project's program, so neither its start nor its claim to only read is taken on trust.
  if (isProjectProgram(server.definition)) return changes.during({ checks: false }, () => connect().then(call))
  const connection = await connect()
  // What changes while a distant server works is not its doing.
  const mayWrite = !readOnly && (!table.url || ON_THIS_MACHINE.test(table.url))
  return mayWrite ? changes.during({ checks: false }, () => call(connection)) : call(connection)
}

export function serverTool(server: Server, threadId: ThreadId, tool: ServerTool): Tool {
  const spec = specOf(server.definition.name, tool)
  return {
    spec,
    kindOf: () => 'acts',
    async run(call, context) {
      const given = argumentsOf(call, spec.parameters)
      const { fitted, unknown } = fitTo(spec.parameters, given)
      const [{ required }, takes] = [spec.parameters, listArguments(spec.name, spec.parameters)]
      const absent = (Array.isArray(required) ? required : []).map(String).filter((name) => !Object.hasOwn(given, name))
      if (absent.length > 0)
        throw new Refusal(`wrong arguments, so nothing ran: ${absent.join(', ')} must be given. ${takes}`)
      const params = { name: tool.name, arguments: fitted }
      // Not `callTool`, which would throw away the result of a call that has run if it strays from its output schema.
      const send: Wanted['send'] = (client, options) => client.request({ method: 'tools/call', params }, options)
      const result = await callServer(server, threadId, { ...tool, arguments: fitted, send }, context)
      // A schema may leave out what its server takes, so they are sent all the same. One that lists none says nothing.
      const isListed = Object.keys(propertiesOf(spec.parameters)).length > 0
      const remark =
        isListed && unknown.length > 0 ? `\n[The server may have ignored ${unknown.join(', ')}. ${takes}]` : ''
      return { ...result, text: result.text + remark }
    },
  }
}
