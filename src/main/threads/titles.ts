import { UNTITLED } from '../store/threads.ts'

const LONGEST = 80

/** The message's first line of prose, cut at a sentence or a word where it is long. */
export function titleFrom(text: string): string {
  const first =
    text
      .slice(0, 2000)
      .split('\n')
      .find((line) => line.trim() && !line.startsWith('```')) ?? ''
  const line = Array.from(
    first
      .replace(/^\s*(#{1,6}|[-*>])\s+/, '')
      .replace(/\s+/g, ' ')
      .trim(),
  )
  if (line.length <= LONGEST) return line.join('') || UNTITLED
  const start = line.slice(0, LONGEST - 1).join('')
  return /^.{20,}?[.?!](?= )/.exec(start)?.[0] ?? `${start.replace(/(?<=.{40}) \S*$/, '')}…`
}
