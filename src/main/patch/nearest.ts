import { loosest, type Pattern } from './line-search.ts'
import { quoteLine, type TextFile } from './text-file.ts'

const MARGIN = 3
const MAX_SHOWN = 24
/** Bounds on the work for each line of the file. */
const VOTES_PER_LINE = 4
const COMPARED_CHARS = 200

/** The lines from `start` up to `end` and a few around them, numbered from 1. */
export function showLines(file: TextFile, start: number, end: number): string {
  const from = Math.max(0, start - MARGIN)
  const length = Math.min(file.lineCount, end + MARGIN, from + MAX_SHOWN) - from
  return Array.from({ length }, (_, index) => `${from + index + 1}| ${quoteLine(file.line(from + index))}`).join('\n')
}

/** Two runs of `length` lines, as one excerpt when they are close. */
export function showTwoPlaces(file: TextFile, first: number, second: number, length: number): string {
  if (second + length - first <= MAX_SHOWN - MARGIN) return showLines(file, first, second + length)
  return [first, second].map((start) => showLines(file, start, start + length)).join('\n...\n')
}

/** Says where the file comes closest to a pattern that it does not hold. Of equals, the one near `near` wins. */
export function explainMismatch(
  file: TextFile,
  pattern: Pattern,
  near: number,
  fits = (line: string, at: number) => loosest(line) === loosest(pattern[at] ?? ''),
): string {
  if (file.lineCount === 0) return 'The file is empty.'
  if (file.ending(0) === '' && file.line(0).includes('\r')) {
    return 'The lines of the file end in a lone CR, and an edit knows only LF and CRLF. Use a command.'
  }
  const wanted = pattern.map(loosest)
  const start = alignByEqualLines(file, wanted, near) ?? alignBySimilarLine(file, wanted, near)
  const holds = (line: number) => line >= 0 && line < file.lineCount
  const differing = wanted.findIndex((_, at) => !holds(start + at) || !fits(file.line(start + at), at))
  const line = start + differing
  const found = holds(line)
    ? `but line ${line + 1} is:\n${quoteLine(file.line(line))}`
    : `but the file ${line < 0 ? 'starts after' : 'ends before'} that.`
  const nearest = showLines(file, Math.max(start, line - MAX_SHOWN / 2), Math.max(start + pattern.length, 1))
  return `It expects:\n${quoteLine(pattern[differing] ?? '')}\n${found}\nThe nearest lines are:\n${nearest}`
}

/** Each line that the file shares with the pattern votes for a start. Long lines count for more than a lone brace. */
function alignByEqualLines(file: TextFile, wanted: string[], near: number): number | null {
  const offsets = new Map<string, number[]>()
  for (const [offset, text] of wanted.entries()) {
    const known = offsets.get(text) ?? []
    if (text !== '' && known.length < VOTES_PER_LINE) offsets.set(text, [...known, offset])
  }
  const votes = new Uint32Array(file.lineCount + wanted.length)
  for (let line = 0; line < file.lineCount; line++) {
    const text = loosest(file.line(line))
    for (const offset of offsets.get(text) ?? []) {
      const slot = line - offset + wanted.length
      votes[slot] = (votes[slot] ?? 0) + text.length
    }
  }
  const slot = highest(votes.length, (index) => votes[index] ?? 0, near + wanted.length)
  // Punctuation alone is found anywhere, and says less than a line that is nearly right.
  const telling = Math.min(4, longestOf(wanted).length)
  return slot !== null && (votes[slot] ?? 0) >= telling ? slot - wanted.length : null
}

/** Looks for the line that shares most pairs of characters with the pattern's longest. */
function alignBySimilarLine(file: TextFile, wanted: string[], near: number): number {
  const longest = longestOf(wanted)
  const pairAt = (text: string, at: number) => text.charCodeAt(at) * 0x10000 + text.charCodeAt(at + 1)
  const sample = longest.slice(0, COMPARED_CHARS)
  const pairs = new Set(Array.from({ length: sample.length - 1 }, (_, at) => pairAt(sample, at)))
  const similarity = (line: number) => {
    const text = file.line(line).trim().slice(0, COMPARED_CHARS)
    let shared = 0
    for (let at = 0; at < text.length - 1; at++) if (pairs.has(pairAt(text, at))) shared++
    return Math.min(shared, sample.length) / (text.length + sample.length)
  }
  const line = highest(file.lineCount, similarity, near)
  return line === null ? Math.max(0, Math.min(near, file.lineCount - 1)) : line - wanted.indexOf(longest)
}

function longestOf(lines: string[]): string {
  return lines.reduce((longest, line) => (line.length > longest.length ? line : longest), '')
}

/** The index with the highest score above 0: the first such from `near` on, or else the last before it. */
function highest(count: number, scoreOf: (index: number) => number, near: number): number | null {
  let best: number | null = null
  let bestScore = 0
  for (let index = 0; index < count; index++) {
    const score = scoreOf(index)
    if (score > bestScore || (score === bestScore && best !== null && best < near)) {
      best = index
      bestScore = score
    }
  }
  return best
}
