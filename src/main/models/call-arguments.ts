import { isDeepStrictEqual } from 'node:util'
import * as z from 'zod'
import { jsonObjectIn } from '../../shared/json.ts'
import { attempt } from '../system/attempt.ts'

/** Arguments should come as JSON text, and some servers send the object itself. */
export const asText = (given: unknown): string =>
  typeof given === 'string' ? given : given === null || given === undefined ? '' : JSON.stringify(given)

/** What a server sends in place of arguments that are still to come, as for a call that has none. */
export const isBlank = (text: string): boolean => /^\s*(\{\s*\}|null)?\s*$/.test(text)

/** Whether `text` says all that `other` does. */
export function covers(text: string, other: string): boolean {
  if (text === other || isBlank(other)) return true
  const [all, some] = [jsonObjectIn(text), jsonObjectIn(other)]
  return !!all && !!some && isDeepStrictEqual({ ...all, ...some }, all)
}

/** Cuts after each outermost closing brace. */
function versionsIn(text: string): string[] {
  const versions: string[] = []
  let [start, depth, quoted] = [0, 0, false]
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '"') quoted = !quoted
    else if (quoted) at += Number(char === '\\')
    else if (char === '{') depth++
    else if (char === '}' && --depth === 0) versions.push(text.slice(start, (start = at + 1)))
  }
  return [...versions, text.slice(start)]
}

/** The one object that the text holds, even if it is repeated or encoded twice. Two that differ are none. */
function soleObjectIn(text: string): string | undefined {
  if (jsonObjectIn(text)) return text
  const inner = attempt(() => z.string().parse(JSON.parse(text)))
  if (inner !== undefined) return soleObjectIn(inner)
  const versions = versionsIn(text).filter((version) => !isBlank(version))
  const last = versions.at(-1) ?? ''
  return jsonObjectIn(last) && versions.every((version) => covers(last, version)) ? last : undefined
}

/**
 * A call's arguments from the pieces in which they came. A piece may go on from the last, or say everything so far
 * again. What makes no object is left for the tool to refuse, and a call without arguments has the empty text.
 */
export function argumentsFrom(pieces: readonly string[]): string {
  const joined = pieces.join('')
  if (isBlank(joined)) return jsonObjectIn(joined) ? '{}' : ''
  if (jsonObjectIn(joined)) return joined
  const start = pieces.findIndex((piece) => !isBlank(piece))
  if (start < 0) return '{}'
  const rest = pieces.slice(start)
  const restated = rest.reduce((text, piece) => (piece.startsWith(text) ? piece : text + piece))
  return soleObjectIn(rest.join('')) ?? soleObjectIn(restated) ?? restated
}

/** No later piece can add to these. */
export const areWhole = (text: string): boolean => !isBlank(text) && jsonObjectIn(text) !== undefined
