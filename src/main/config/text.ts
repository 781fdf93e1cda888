import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { parse, TomlError } from 'smol-toml'
import type * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'

/** Text as an editor shows it: the Encoding Standard's decode, which heeds a byte-order mark, with LF endings. */
export function textOf(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n')
}

export function describeIssues({ issues }: z.ZodError): string {
  return issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message)).join('; ')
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
  if (!result.success) throw new Refusal(`${file}: ${describeIssues(result.error)}`)
  return result.data
}
