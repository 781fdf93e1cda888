import * as z from 'zod'
import { type Line, numberOf } from '../../ui/diff/lines.ts'

export const Comment = z.object({
  id: z.string(),
  path: z.string(),
  /** The numbers are the old file's when only removed lines are meant. */
  removed: z.boolean(),
  from: z.int(),
  to: z.int(),
  /** The lines as the diff had them, each with its sign. */
  quote: z.array(z.string()),
  text: z.string(),
})

export type Comment = z.infer<typeof Comment>

const QUOTED_LINES = 60
const QUOTED_CHARS = 500

export function commentOn(path: string, lines: Line[]): Comment {
  const kept = lines.filter(({ sign }) => sign !== '-')
  const numbers = (kept.length > 0 ? kept : lines).map(numberOf)
  return {
    id: crypto.randomUUID(),
    path,
    removed: kept.length === 0,
    from: numbers[0] ?? 0,
    to: numbers.at(-1) ?? 0,
    quote: lines.map(({ sign, text }) => sign + text),
    text: '',
  }
}

export function rangeOf({ removed, from, to }: Comment): string {
  return `${removed ? 'removed ' : ''}${from === to ? `line ${from}` : `lines ${from}–${to}`}`
}

/** The last of the quoted lines, wherever they are now. Of several places, the nearest to where they were. */
export function placeOf({ quote, to }: Comment, lines: Line[]): Line | undefined {
  // A line that one scope shows as added is context in another.
  const fits = (quoted: string, line: Line | undefined) =>
    line?.text === quoted.slice(1) && (line.sign === '-') === quoted.startsWith('-')
  return lines
    .toSorted((a, b) => Math.abs(numberOf(a) - to) - Math.abs(numberOf(b) - to))
    .find(({ index }) => quote.every((quoted, nth) => fits(quoted, lines[index - quote.length + 1 + nth])))
}

export function excerptOf({ quote }: Comment): string {
  const shown = quote
    .slice(0, QUOTED_LINES)
    .map((line) => (line.length > QUOTED_CHARS ? `${line.slice(0, QUOTED_CHARS).toWellFormed()}…` : line))
  return [...shown, ...(quote.length > shown.length ? [`… and ${quote.length - shown.length} more`] : [])].join('\n')
}

/** Every quoted line is marked as one, so that a file's text cannot pass for the user's words. */
export function messageWith(comments: Comment[], text: string): string {
  if (comments.length === 0) return text
  const parts = comments.map((comment) => {
    const place = `${JSON.stringify(comment.path)}, ${rangeOf(comment)}:`
    return [place, excerptOf(comment).replace(/^/gm, '> '), comment.text].join('\n')
  })
  return [...(text.trim() ? [text] : []), 'My comments on the changes:', ...parts].join('\n\n')
}
