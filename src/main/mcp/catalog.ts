import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import type { Client } from '@modelcontextprotocol/client'
import * as z from 'zod'
import { messageOf } from '../../shared/errors.ts'
import { McpPrompt, McpTool, type McpServerRef } from '../../shared/mcp.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { attempt } from '../system/attempt.ts'
import { digestOf } from '../system/digest.ts'
import type { Definition } from './definitions.ts'
import type { ServerLog } from './log.ts'

const ServerTool = McpTool.omit({ enabled: true }).extend({ schema: z.record(z.string(), z.unknown()) })
export type ServerTool = z.infer<typeof ServerTool>

/** What a server offers. It is remembered, so that a turn need not wait for the server to start. */
const Catalog = z.object({
  tools: z.array(ServerTool),
  prompts: z.array(McpPrompt.omit({ server: true })),
  resources: z.boolean(),
})
export type Catalog = z.infer<typeof Catalog>

export async function readCatalog(client: Client, log: ServerLog): Promise<Catalog> {
  const has = client.getServerCapabilities() ?? {}
  const fresh = { cacheMode: 'bypass' } as const
  const [tools, prompts] = await Promise.all([
    has.tools && client.listTools(undefined, fresh),
    has.prompts &&
      client.listPrompts(undefined, fresh).catch((error: unknown) => {
        log.notice(`Its prompts cannot be listed: ${messageOf(error)}`)
        return null
      }),
  ])
  return {
    tools: (tools?.tools ?? []).map(({ name, title, description, inputSchema, annotations }) => ({
      name,
      description: log.redact(description ?? title ?? ''),
      readOnly: annotations?.readOnlyHint === true,
      schema: inputSchema,
    })),
    prompts: (prompts?.prompts ?? []).map(({ name, description = '', arguments: taken = [] }) => ({
      name,
      description,
      arguments: taken.map(({ name, description = '', required = false }) => ({ name, description, required })),
    })),
    resources: has.resources !== undefined,
  }
}

const fileOf = (warrantHome: WarrantHome, { projectId, name }: McpServerRef): string =>
  path.join(warrantHome.file('mcp'), `${digestOf(projectId, name).slice(0, 32)}.json`)

export function recallCatalog(warrantHome: WarrantHome, definition: Definition): Catalog | null {
  const Remembered = z.object({ identity: z.literal(definition.identity), catalog: Catalog })
  const file = fileOf(warrantHome, definition)
  return attempt(() => Remembered.parse(JSON.parse(readFileSync(file, 'utf8'))).catalog) ?? null
}

export function rememberCatalog(warrantHome: WarrantHome, definition: Definition, catalog: Catalog): void {
  try {
    mkdirSync(warrantHome.file('mcp'), { recursive: true })
    writeFileSync(fileOf(warrantHome, definition), JSON.stringify({ identity: definition.identity, catalog }))
  } catch {
    // The server is asked again the next time that it starts.
  }
}

export function forgetCatalog(warrantHome: WarrantHome, ref: McpServerRef): void {
  rmSync(fileOf(warrantHome, ref), { force: true })
}
