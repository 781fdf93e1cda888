import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { McpPrompt } from '../../shared/mcp.ts'
import { blockText } from './results.ts'
import type { Server } from './server.ts'

/** Starts only the servers that have never said what they offer. */
export async function listPrompts(servers: Server[], threadId: ThreadId): Promise<McpPrompt[]> {
  const unknown = servers.filter(({ catalog }) => !catalog)
  for (const server of unknown) server.admit(threadId)
  await Promise.all(unknown.map((server) => server.warmUp()))
  return servers.flatMap(({ catalog, definition }) =>
    (catalog?.prompts ?? []).map((prompt) => ({ server: definition.name, ...prompt })),
  )
}

export async function readPrompt(server: Server, threadId: ThreadId, name: string, given: Record<string, string>) {
  server.admit(threadId)
  const caller = { threadId, signal: new AbortController().signal, ask: null, readOnly: true }
  const filled = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== ''))
  try {
    const connection = await server.connect()
    const wanted = server.catalog?.prompts.find((prompt) => prompt.name === name)?.arguments ?? []
    const absent = wanted.filter((argument) => argument.required && !Object.hasOwn(filled, argument.name))
    if (absent.length > 0) throw new Refusal(`It needs ${absent.map((argument) => argument.name).join(', ')}.`)
    const { messages } = await connection.request(caller, (client, options) =>
      client.getPrompt({ name, arguments: filled }, options),
    )
    const text = messages.map(({ role, content }) => `${role === 'user' ? '' : 'Assistant: '}${blockText(content)}`)
    if (Buffer.byteLength(text.join()) > limits.message)
      throw new Refusal(`It is longer than a message’s limit of ${formatSize(limits.message)}.`)
    return server.log.redact(text.join('\n\n'))
  } catch (error) {
    throw new Refusal(`${server.definition.name} did not give the prompt ${name}: ${messageOf(error)}`)
  }
}
