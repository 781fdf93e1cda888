import { messageOf, Refusal } from '../../shared/errors.ts'
import { isObject, jsonObjectIn } from '../../shared/json.ts'
import type { ToolCall } from '../store/history.ts'
import { attempt } from '../system/attempt.ts'
import { type Arguments, folded } from './habits.ts'

/** A JSON Schema. */
type Schema = Record<string, unknown>

const STRING = /"[^"\\]*(?:\\[^][^"\\]*)*"?/g
const WRAPPERS = ['arguments', 'parameters', 'args', 'input']

export const propertiesOf = ({ properties }: Schema): Schema => (isObject(properties) ? properties : {})

/** A line break inside a string is not JSON, but can mean only itself. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim() || '{}')
  } catch (error) {
    const escape = (string: string) => string.replace(/[\n\r\t]/g, (control) => JSON.stringify(control).slice(1, -1))
    const mended: unknown = attempt(() => JSON.parse(text.replace(STRING, escape)))
    if (mended !== undefined) return mended
    throw new Refusal(`the arguments are not valid JSON, so nothing ran: ${messageOf(error)}`)
  }
}

const asObject = (value: unknown): Arguments | undefined =>
  typeof value === 'string' ? jsonObjectIn(value) : isObject(value) ? value : undefined

/** A call's arguments, also where they were encoded twice or wrapped in one more object. */
export function argumentsOf({ input, freeform }: ToolCall, parameters: Schema, takesText = false): Arguments {
  if ((freeform || takesText) && !/^\s*["{]/.test(input)) return { input }
  const parsed = parseJson(input)
  const given = asObject(parsed) ?? (takesText ? { input: parsed } : undefined)
  if (!given) throw new Refusal('the arguments must be a JSON object, so nothing ran.')
  const [only = '', ...others] = Object.keys(given)
  const own = Object.keys(propertiesOf(parameters))
  const isWrapped = others.length === 0 && WRAPPERS.includes(only) && own.length > 0 && !own.includes(only)
  return (isWrapped && asObject(given[only])) || given
}

/** What a string stands for where the schema wants something else. */
function fromText(text: string, schema: Schema): unknown {
  const types = [schema['type'] ?? 'string'].flat()
  const choices = Array.isArray(schema['enum']) ? schema['enum'] : []
  if (choices.includes(text)) return text
  // A sign in front means something, as in "-name".
  const spelling = (word: string): string => word.charAt(0).toLowerCase() + folded(word.slice(1))
  const alike = choices.filter((choice) => spelling(String(choice)) === spelling(text))
  if (types.includes('string')) return alike.length === 1 ? alike[0] : text
  if (/^(|null|None)$/.test(text)) return null
  if (types.includes('boolean') && /^(true|false)$/i.test(text)) return /^t/i.test(text)
  const value: unknown = attempt(() => JSON.parse(text))
  // A longer number would lose digits.
  if (typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER)
    return types.includes('number') || types.includes('integer') ? value : text
  return typeof value === 'object' && types.includes(Array.isArray(value) ? 'array' : 'object') ? value : text
}

const takesNull = (schema: unknown): boolean => /"null"|"nullable":true/.test(JSON.stringify(schema ?? ''))

function fitValue(given: unknown, schema: unknown, path: string, unknown: string[]): unknown {
  if (!isObject(schema)) return given
  const value = typeof given === 'string' ? fromText(given, schema) : given
  if (Array.isArray(value)) return value.map((item) => fitValue(item, schema['items'], path, unknown))
  return isObject(value) && isObject(schema['properties']) ? fitObject(value, schema, `${path}.`, unknown) : value
}

function fitObject(given: Arguments, schema: Schema, path: string, unknown: string[]): Arguments {
  const properties = propertiesOf(schema)
  const isOpen = Boolean(schema['additionalProperties'] || schema['patternProperties'])
  const entries = Object.entries(given).flatMap(([name, sent]): [string, unknown][] => {
    const own = Object.hasOwn(properties, name) ? properties[name] : undefined
    const value = fitValue(sent, own, path + name, unknown)
    // Models trained on strict schemas send null for what they leave out. Further down it may be data.
    const isArgument = path === '' || (isObject(own) && 'type' in own)
    if (value === undefined || (value === null && isArgument && !takesNull(own))) return []
    if (own === undefined && !isOpen) unknown.push(path + name)
    return [[name, value]]
  })
  return Object.fromEntries(entries)
}

/** Gives values the types that the schema wants, where they came as text. `unknown` names those that it lacks. */
export function fitTo(parameters: Schema, given: Arguments): { fitted: Arguments; unknown: string[] } {
  const unknown: string[] = []
  const fitted = fitObject(given, parameters, '', unknown)
  return { fitted, unknown: [...new Set(unknown)] }
}

export function listArguments(tool: string, parameters: Schema): string {
  const required = Array.isArray(parameters['required']) ? parameters['required'] : []
  const names = Object.keys(propertiesOf(parameters)).map((name) => (required.includes(name) ? name : `${name}?`))
  return `${tool} takes {${names.join(', ')}}.`
}
