import { diffWordsWithSpace } from 'diff'
import { common, createLowlight } from 'lowlight'
import type { Line } from './lines.ts'

interface Token {
  text: string
  className: string
}

export interface Span extends Token {
  changed: boolean
}

/** Lines are coloured a passage at a time, when one of them is first shown. */
const PASSAGE_LINES = 120
/** A longer line is generated, and costs more to colour or compare than it is worth. */
const STYLED_CHARS = 1000
const MOST_WORD_EDITS = 100
/** Lines with less in common were rewritten, and marks would cover nearly all of them. */
const LEAST_SHARED = 0.4

const lowlight = createLowlight(common)
type Nodes = ReturnType<typeof lowlight.highlight>['children']
const coloured = new WeakMap<Line, Token[]>()

function tokensIn(nodes: Nodes, className: string): Token[] {
  return nodes.flatMap((node) => {
    if (node.type === 'text') return [{ text: node.value, className }]
    if (node.type !== 'element') return []
    return tokensIn(node.children, [node.properties['className']].flat().join(' '))
  })
}

function colourPassage(language: string, lines: Line[], { index, hunk, sign }: Line): void {
  const start = index - (index % PASSAGE_LINES)
  const otherSide = sign === '-' ? '+' : '-'
  const passage = lines
    .slice(start, start + PASSAGE_LINES)
    .filter((line) => line.hunk === hunk && line.sign !== otherSide && line.text.length <= STYLED_CHARS)
  const tokens: Token[][] = [[]]
  const { children } = lowlight.highlight(language, passage.map(({ text }) => text).join('\n'))
  for (const { text, className } of tokensIn(children, '')) {
    for (const [nth, part] of text.split('\n').entries()) {
      if (nth > 0) tokens.push([])
      tokens.at(-1)?.push({ text: part, className })
    }
  }
  for (const [nth, line] of passage.entries()) coloured.set(line, tokens[nth] ?? [])
}

function tokensOf(path: string, lines: Line[], line: Line): Token[] {
  const language = path.slice(Math.max(path.lastIndexOf('.'), path.lastIndexOf('/')) + 1)
  if (!coloured.has(line) && lowlight.registered(language)) colourPassage(language, lines, line)
  return coloured.get(line) ?? [{ text: line.text, className: '' }]
}

/** The line as runs that its partner has too, or has not. */
function wordsOf({ text, sign, partner }: Line): { length: number; changed: boolean }[] {
  const whole = [{ length: text.length, changed: false }]
  if (!partner || partner.text.length > STYLED_CHARS) return whole
  const [before, after] = sign === '-' ? [text, partner.text] : [partner.text, text]
  const words = diffWordsWithSpace(before, after, { maxEditLength: MOST_WORD_EDITS })
  if (!words) return whole
  const shared = words.reduce((sum, word) => sum + (word.added || word.removed ? 0 : word.value.trim().length), 0)
  if (2 * shared < LEAST_SHARED * (before.trim().length + after.trim().length)) return whole
  return words
    .filter((word) => !(sign === '-' ? word.added : word.removed))
    .map((word) => ({ length: word.value.length, changed: word.added || word.removed }))
}

/** A line's text, cut wherever its colour or its word mark changes. */
export function spansOf(path: string, lines: Line[], line: Line): Span[] {
  if (line.text.length > STYLED_CHARS) return [{ text: line.text, className: '', changed: false }]
  const words = wordsOf(line)
  const spans: Span[] = []
  for (let { text, className } of tokensOf(path, lines, line)) {
    while (text && words[0]) {
      const [word] = words
      const part = text.slice(0, word.length)
      spans.push({ text: part, className, changed: word.changed })
      text = text.slice(part.length)
      word.length -= part.length
      if (word.length === 0) words.shift()
    }
  }
  return spans
}
