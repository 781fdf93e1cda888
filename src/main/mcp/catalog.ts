import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import * as z from 'zod'
import { McpPrompt, McpTool, type McpServerRef } from '../../shared/mcp.ts'
import type { Home } from '../config/home.ts'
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

const fileOf = (home: Home, { projectId, name }: McpServerRef): string =>
  path.join(home.file('mcp'), `${digestOf(projectId, name).slice(0, 32)}.json`)

export function recallCatalog(home: Home, definition: Definition): Catalog | null {
  try {
    const Remembered = z.object({ identity: z.literal(definition.identity), catalog: Catalog })
    return Remembered.parse(JSON.parse(readFileSync(fileOf(home, definition), 'utf8'))).catalog
  } catch {
    return null
  }
}

export function rememberCatalog(home: Home, definition: Definition, catalog: Catalog): void {
  try {
    mkdirSync(home.file('mcp'), { recursive: true })
    writeFileSync(fileOf(home, definition), JSON.stringify({ identity: definition.identity, catalog }))
  } catch {
    // The server is asked again the next time that it starts.
  }
}

export function forgetCatalog(home: Home, ref: McpServerRef): void {
  rmSync(fileOf(home, ref), { force: true })
}
