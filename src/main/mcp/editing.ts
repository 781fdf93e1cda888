import * as z from 'zod'
import { FieldRefusal, messageOf, Refusal } from '../../shared/errors.ts'
import type { McpSettings } from '../../shared/mcp.ts'
import { editConfig, readConfig } from '../config/config-file.ts'
import { userDefinitions, type McpOptions } from './definitions.ts'
import { SecretStore } from './secrets.ts'
import { fieldOfKey, tableOf, type Kept } from './settings.ts'
import { expand, parseTable, type Table } from './table.ts'

type Tables = Record<string, unknown>
const Written = z.record(z.string(), z.unknown()).catch({})
const NOTHING_KEPT: Kept = { secrets: { values: {} }, written: {} }

const defined = (table: Tables): Tables =>
  Object.fromEntries(Object.entries(table).filter(([, value]) => value !== undefined))

function editTables({ warrantHome }: McpOptions, edit: (tables: Tables) => Tables): Promise<void> {
  return editConfig(warrantHome, (config) => {
    const { mcp_servers: before = {}, ...rest } = config
    const tables = defined(edit(before))
    return Object.keys(tables).length > 0 ? { ...config, mcp_servers: tables } : rest
  })
}

export const hasServer = ({ warrantHome }: McpOptions, name: string): boolean =>
  Object.hasOwn(readConfig(warrantHome).mcp_servers ?? {}, name)

/** The user's server of that name, as config.toml has it now. */
function get(options: McpOptions, name: string) {
  const written = Written.parse(readConfig(options.warrantHome).mcp_servers?.[name])
  const definition = userDefinitions(options).find((other) => other.name === name)
  if (!definition) throw new Refusal(`config.toml has no MCP server named ${name}.`)
  return { ...definition, written, secrets: new SecretStore(options.keys, definition) }
}

/** Keys that the form does not show stay as they were, or are taken from `base`. */
export async function saveServer(
  options: McpOptions,
  previous: string | null,
  settings: McpSettings,
  base?: Table,
): Promise<void> {
  const { transport } = settings
  const name = settings.name.trim()
  if (name !== previous && !/^[\p{L}\p{N}@][^\p{C}]*$/u.test(name))
    throw new FieldRefusal('name', 'The name must start with a letter or a digit, and stay on one line.')
  if (name !== previous && hasServer(options, name))
    throw new FieldRefusal('name', `There is already an MCP server named ${name}.`)
  const before = previous === null ? null : get(options, previous)

  const target = transport.kind === 'http' ? { url: transport.url.trim() } : { command: transport.command.trim() }
  const { expand_variables } = base ?? before?.table ?? {}
  const { expanded } = expand({ ...target, expand_variables }, options.environment)
  const store = new SecretStore(options.keys, { name, projectId: null, expanded })
  const kept =
    before?.secrets.address === store.address
      ? { secrets: before.secrets.read(), written: before.table.env ?? before.table.http_headers ?? {} }
      : NOTHING_KEPT
  const { table, secrets } = tableOf(settings, kept)
  const written = defined({ ...(base ?? before?.written), ...table })
  try {
    parseTable(written)
  } catch (error) {
    const message = `${name} cannot be saved: ${messageOf(error)}.`
    const field = error instanceof FieldRefusal && fieldOfKey(error.field)
    throw field ? new FieldRefusal(field, message) : new Refusal(message)
  }

  await editTables(options, (tables) => ({ ...tables, [previous ?? name]: undefined, [name]: written }))
  store.change({ token: undefined, signIn: undefined, ...secrets })
  if (previous !== name || kept === NOTHING_KEPT) before?.secrets.forget()
}

export async function removeServer(options: McpOptions, name: string): Promise<void> {
  const { secrets } = get(options, name)
  await editTables(options, (tables) => ({ ...tables, [name]: undefined }))
  secrets.forget()
}

function changeServer(options: McpOptions, name: string, changes: (table: Table) => Table): Promise<void> {
  const { problem } = get(options, name)
  return editTables(options, (tables) => {
    const written = Written.parse(tables[name])
    return { ...tables, [name]: defined({ ...written, ...changes(problem ? {} : parseTable(written)) }) }
  })
}

export function enableServer(options: McpOptions, name: string, enabled: boolean): Promise<void> {
  return changeServer(options, name, () => ({ enabled: enabled ? undefined : false }))
}

export function enableTool(options: McpOptions, name: string, tool: string, enabled: boolean): Promise<void> {
  return changeServer(options, name, ({ enabled_tools: only, disabled_tools: off = [] }) => {
    const disabled = [...off.filter((other) => other !== tool), ...(enabled ? [] : [tool])]
    return {
      disabled_tools: disabled.length > 0 ? disabled : undefined,
      enabled_tools: only && enabled ? [...new Set([...only, tool])] : only,
    }
  })
}
