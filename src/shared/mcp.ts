import * as z from 'zod'
import { ThreadId } from './ids.ts'
import { method } from './method.ts'

export const McpServer = z.object({ name: z.string() })
export type McpServer = z.infer<typeof McpServer>

export const McpPrompt = z.object({
  server: z.string(),
  name: z.string(),
  description: z.string(),
  arguments: z.array(z.object({ name: z.string(), description: z.string(), required: z.boolean() })),
})
export type McpPrompt = z.infer<typeof McpPrompt>

export const mcpMethods = {
  /** Of the servers that the thread can use. */
  'mcp/prompts': method({ threadId: ThreadId }, z.array(McpPrompt)),
  /** Returns the prompt as the text of a message. */
  'mcp/prompt': method(
    { threadId: ThreadId, server: z.string(), name: z.string(), arguments: z.record(z.string(), z.string()) },
    z.string(),
  ),
}
