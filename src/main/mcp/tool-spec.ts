import { isObject } from '../../shared/json.ts'
import { digestOf } from '../system/digest.ts'
import type { ToolSpec } from '../tools/tool.ts'
import type { ServerTool } from './catalog.ts'

const LONGEST_NAME = 64
const DESCRIPTION_CHARS = 4096

/** Depends on nothing but the two names, so that no other tool's coming or going changes it. */
export function toolName(server: string, tool: string): string {
  const plain = `mcp__${server}__${tool}`
  if (/^[\w-]+$/.test(plain) && plain.length <= LONGEST_NAME && !/__|_$/.test(server)) return plain
  const clean = (name: string): string => name.replace(/[^\w-]/g, '_')
  const start = `mcp__${clean(server).slice(0, 20)}__${clean(tool)}`
  return `${start.slice(0, LONGEST_NAME - 9)}_${digestOf(server, tool).slice(0, 8)}`
}

type Schema = Record<string, unknown>

const BY_NAME = ['properties', 'patternProperties', '$defs', 'definitions']
const NESTED = ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf', 'not']
const DEEPEST = 32

/** OpenAI refuses a whole request over one array without `items`, or one `required` that is not a list. */
function mend(schema: unknown, depth = 0): unknown {
  if (depth > DEEPEST) return {}
  const inner = (nested: unknown): unknown => mend(nested, depth + 1)
  if (Array.isArray(schema)) return schema.map(inner)
  if (!isObject(schema)) return schema
  const { $schema: _dialect, ...mended } = schema
  for (const [key, value] of Object.entries(mended)) {
    if (NESTED.includes(key)) mended[key] = inner(value)
    if (BY_NAME.includes(key) && isObject(value))
      mended[key] = Object.fromEntries(Object.entries(value).map(([name, nested]) => [name, inner(nested)]))
  }
  if (!Array.isArray(mended['required'])) delete mended['required']
  if (Array.isArray(mended['items'])) mended['items'] = { anyOf: mended['items'] }
  if ([mended['type']].flat().includes('array')) mended['items'] ??= {}
  return mended
}

/** The APIs want a plain object at the root, so alternatives there become optional properties. The server still checks. */
export function parametersOf(schema: Schema): Schema {
  const mended = mend(schema)
  const { anyOf, oneOf, allOf, not: _not, enum: _enum, const: _const, ...root } = isObject(mended) ? mended : {}
  const parts = [anyOf, oneOf, allOf, root].flat().filter(isObject)
  const properties = parts.flatMap((part) => (isObject(part['properties']) ? Object.entries(part['properties']) : []))
  return { ...root, type: 'object', properties: Object.fromEntries(properties) }
}

export function specOf(server: string, { name, description, schema }: ServerTool): ToolSpec {
  return {
    name: toolName(server, name),
    description: description.slice(0, DESCRIPTION_CHARS).toWellFormed() || `${name}, a tool of ${server}.`,
    parameters: parametersOf(schema),
    takesText: false,
  }
}
