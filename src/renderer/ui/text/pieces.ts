import { fromMarkdown } from 'mdast-util-from-markdown'

/** A link's or a footnote's definition changes the text before it. */
const DEFINITION = /^[ \t>*+\d.)-]*\[[^[\]]+\]:/m

const BLANK_LINES = /^([ \t\r]*\n){2,}/

/** Nothing carries over a paragraph and a blank line. After other blocks, such as a list, something can. */
function afterLastParagraph(text: string): number {
  const last = fromMarkdown(text)
    .children.slice(0, -1)
    .findLast(({ type }) => type === 'paragraph')
  const end = last?.position?.end.offset ?? text.length
  const gap = BLANK_LINES.exec(text.slice(end))
  return gap ? end + gap[0].length : 0
}

/**
 * Cuts a growing text into pieces that read alone as they do together, given its pieces of a moment ago. Only the last
 * piece ever changes, so a streamed message is not parsed and laid out whole for each word.
 */
export function piecesOf(text: string, earlier: string[]): string[] {
  const before = earlier.join('')
  if (!text.startsWith(before) || DEFINITION.test(text)) return [text]
  const settled = earlier.slice(0, -1)
  const rest = text.slice(before.length - (earlier.at(-1)?.length ?? 0))
  const cut = text.includes('\n', before.length) ? afterLastParagraph(rest) : 0
  return cut > 0 ? [...settled, rest.slice(0, cut), rest.slice(cut)] : [...settled, rest]
}
