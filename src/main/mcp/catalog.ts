import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { McpPrompt, McpTool, type McpServerRef } from '../../shared/mcp.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { digestOf } from '../system/digest.ts'
import type { Definition } from './definitions.ts'

const ServerTool = McpTool.omit({ enabled: true }).extend({ schema: z.record(z.string(), z.unknown()) })
export type ServerTool = z.infer<typeof ServerTool>

/** What a server offers. It is remembered, so that a turn need not wait for the server to start. */
const Catalog = z.object({
  tools: z.array(ServerTool),
  prompts: z.array(McpPrompt.omit({ server: true })),
  resources: z.boolean(),
})
export type Catalog = z.infer<typeof Catalog>

const fileOf = (warrantHome: WarrantHome, { projectId, name }: McpServerRef): string =>
  path.join(warrantHome.file('mcp'), `${digestOf(projectId, name).slice(0, 32)}.json`)

export function recallCatalog(warrantHome: WarrantHome, definition: Definition): Catalog | null {
  try {
    const Remembered = z.object({ identity: z.literal(definition.identity), catalog: Catalog })
    return Remembered.parse(JSON.parse(readFileSync(fileOf(warrantHome, definition), 'utf8'))).catalog
  } catch {
    return null
  }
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
