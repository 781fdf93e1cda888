import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { parse, TomlError } from 'smol-toml'
import type * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'

const NAMED_ISSUES = 5

/** Text as an editor shows it: the Encoding Standard's decode, which heeds a byte-order mark, with LF endings. */
export function textOf(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n')
}

/** The longest start of the text that fits, in whole characters. */
export function startOf(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read)
}

/** The longest end of the text that fits, in whole characters. */
export function endOf(text: string, bytes: number): string {
  const encoded = Buffer.from(text)
  const end = encoded.subarray(Math.max(0, encoded.length - bytes))
  const first = end.findIndex((byte) => byte >> 6 !== 0b10)
  return first < 0 ? '' : end.subarray(first).toString()
}

export function describeIssues({ issues }: Pick<z.ZodError, 'issues'>): string {
  return issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message)).join('; ')
}

function lineOfError(text: string): number | null {
  try {
    parse(text)
    return null
  } catch (error) {
    return error instanceof TomlError ? error.line : null
  }
}

/**
 * The line that sets a key, or else the table around it. The parser keeps no positions, but it tells where a key is
 * defined for the second time: so a line that defines it, in a table or at the top, is put before the text.
 */
export function lineOfKey(text: string, path: readonly PropertyKey[]): number | null {
  const index = path.findIndex((key) => typeof key !== 'string')
  const keys = path.slice(0, index < 0 ? undefined : index).map((key) => JSON.stringify(key))
  if (keys.length === 0) return null
  const asTables = keys.map((_key, at) => `[${keys.slice(0, keys.length - at).join('.')}]\n["the top"]`)
  for (const twoLines of [...asTables, `${keys.join('.')} = 0\n`]) {
    const line = lineOfError(`${twoLines}\n${text}`)
    if (line !== null && line > 2) return line - 2
  }
  return null
}

export function parseToml<Value>(file: string, text: string, schema: z.ZodType<Value>): Value {
  let table: unknown
  try {
    table = parse(text)
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    // The rest of the message quotes the file, which may hold a secret.
    throw new Refusal(`${file}, line ${error.line}: ${error.message.split('\n')[0]}`)
  }
  const result = schema.safeParse(table)
  if (result.success) return result.data
  const named = result.error.issues.slice(0, NAMED_ISSUES).map((issue) => {
    const line = lineOfKey(text, issue.path)
    return `${file}${line === null ? '' : `, line ${line}`}: ${describeIssues({ issues: [issue] })}`
  })
  throw new Refusal(named.join('\n'))
}
