import type { Match, Matcher } from './matcher.ts'
import { PLACEHOLDER } from './placeholders.ts'

/** Colour codes, as grep puts them inside a value, and the zeros between the letters of a UTF-16 file. */
// oxlint-disable-next-line no-control-regex
const UNSEEN = /\x1b\[[\d;]{0,40}[mK]|\0+/g
// oxlint-disable-next-line no-control-regex
const OPEN_COLOUR = /\x1b(\[[\d;]{0,40})?$/
/** The start of a value that only unseen characters follow does not wait for ever. */
const LONGEST_REST = 64 * 1024

/** For places in the text without its unseen characters, asked in order: where that character is in the text itself. */
function placesIn(text: string): (place: number) => number {
  const codes = text.matchAll(UNSEEN)
  let code = codes.next().value
  let skipped = 0
  return (place) => {
    for (; code && code.index <= place + skipped; code = codes.next().value) skipped += code[0].length
    return place + skipped
  }
}

/** A value can be part of a placeholder, as in `SECRET_KEY=SECRET_KEY`. Hiding twice must change nothing. */
function outsidePlaceholders(text: string, matches: Match[]): Match[] {
  const placeholders = text.matchAll(PLACEHOLDER)
  let [from, to] = [0, 0]
  return matches.filter(({ start, end }) => {
    while (to < end) {
      const next = placeholders.next().value
      from = next?.index ?? Infinity
      to = from + (next?.[0].length ?? 0)
    }
    return start < from
  })
}

/** Replaces what the matcher finds. If `more` may follow, an end that could grow into a match is returned as `rest`. */
export function replaceMatches(
  matcher: Matcher,
  text: string,
  replacement: (matched: string, of: Match['of']) => string,
  more: boolean,
): { shown: string; rest: string } {
  const interrupted = text.includes('\x1b') || text.includes('\0')
  const open = (more && interrupted && OPEN_COLOUR.exec(text.slice(-42))?.[0]) || ''
  const plain = interrupted ? text.slice(0, text.length - open.length).replaceAll(UNSEEN, '') : text
  const matches = outsidePlaceholders(plain, matcher.find(plain))
  const unfinished = more ? matcher.unfinishedFrom(plain) : plain.length
  let held = unfinished
  // A match may be what is left of one that began inside the one before, and would not be found without it.
  for (const [at, { start, end }] of [...matches.entries()].toReversed())
    if (start < held && (end > held || (end === held && matches[at + 1]?.start === end))) held = start

  const placeOf = interrupted ? placesIn(text) : (place: number) => place
  let shown = ''
  let done = 0
  for (const { start, end, of } of matches) {
    if (start >= held) break
    const [from, to] = [placeOf(start), placeOf(end - 1) + 1]
    const codes = to - from > end - start ? (text.slice(from, to).match(UNSEEN) ?? []) : []
    shown += text.slice(done, from) + replacement(plain.slice(start, end), of) + codes.join('').replaceAll('\0', '')
    done = to
  }
  const cut = held === plain.length ? text.length - open.length : placeOf(held)
  if (text.length - cut > LONGEST_REST) return replaceMatches(matcher, text, replacement, false)
  return { shown: shown + text.slice(done, cut), rest: text.slice(cut) }
}
