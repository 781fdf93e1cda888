import type { Match, Matcher } from './matcher.ts'

// oxlint-disable-next-line no-control-regex
const COLOUR = /\x1b\[[\d;]{0,40}[mK]/g
// oxlint-disable-next-line no-control-regex
const OPEN_COLOUR = /\x1b(\[[\d;]{0,40})?$/

/** For places in the text without its colour codes, asked in order: where that character is in the text itself. */
function placesIn(text: string): (place: number) => number {
  const codes = text.matchAll(COLOUR)
  let code = codes.next().value
  let skipped = 0
  return (place) => {
    for (; code && code.index <= place + skipped; code = codes.next().value) skipped += code[0].length
    return place + skipped
  }
}

/**
 * Replaces what the matcher finds, also where colour codes interrupt it, as they do in grep's output. If `more` may
 * follow, an end that could grow into a match is returned as `rest`.
 */
export function replaceMatches(
  matcher: Matcher,
  text: string,
  replacement: (matched: string, of: Match['of']) => string,
  more: boolean,
): { shown: string; rest: string } {
  const coloured = text.includes('\x1b')
  const open = (more && coloured && OPEN_COLOUR.exec(text.slice(-42))?.[0]) || ''
  const plain = coloured ? text.slice(0, text.length - open.length).replaceAll(COLOUR, '') : text
  const matches = matcher.find(plain)
  const unfinished = more ? matcher.unfinishedFrom(plain) : plain.length
  const held = Math.min(unfinished, matches.find(({ end }) => end > unfinished)?.start ?? Infinity)

  const placeOf = coloured ? placesIn(text) : (place: number) => place
  let shown = ''
  let done = 0
  for (const { start, end, of } of matches) {
    if (start >= held) break
    const [from, to] = [placeOf(start), placeOf(end - 1) + 1]
    const codes = to - from > end - start ? (text.slice(from, to).match(COLOUR) ?? []) : []
    shown += text.slice(done, from) + replacement(plain.slice(start, end), of) + codes.join('')
    done = to
  }
  const cut = held === plain.length ? text.length - open.length : placeOf(held)
  return { shown: shown + text.slice(done, cut), rest: text.slice(cut) }
}
