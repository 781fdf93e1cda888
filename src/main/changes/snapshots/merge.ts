import { diffArrays } from 'diff'
import { encodingOf } from '../../system/encodings.ts'

/** The search takes time by the square of this. Past it, all between the first and last change counts as one. */
const MOST_EDITS = 1000

/** Lines `start` up to `end` of the base become `text`. */
interface Hunk {
  start: number
  end: number
  text: string
  /** Among repeated lines, the same change could be placed anywhere between these. */
  reach: [number, number]
}

/** A three-way merge by lines that keeps every byte. Changes that overlap or touch are a conflict, as in git. */
export function mergeBytes(base: Buffer, ours: Buffer, theirs: Buffer): Buffer | 'binary' | 'overlap' {
  const newline = newlineOf(base)
  const all = [base, ours, theirs]
  if (all.some((bytes) => newlineOf(bytes) !== newline || (newline === '\n' && bytes.includes(0)))) return 'binary'
  const lines = linesOf(base, newline)
  const hunks = [ours, theirs]
    .flatMap((side, owner) => hunksBetween(lines, linesOf(side, newline)).map((hunk) => ({ ...hunk, owner })))
    .toSorted((a, b) => a.start - b.start)
  const reached = [-1, -1]
  const merged: string[] = []
  let last: Hunk | undefined
  for (const hunk of hunks) {
    if (last?.start === hunk.start && last.end === hunk.end && last.text === hunk.text) continue
    if (hunk.start <= (last?.end ?? -1) || hunk.reach[0] <= (reached[1 - hunk.owner] ?? -1)) return 'overlap'
    reached[hunk.owner] = hunk.reach[1]
    merged.push(lines.slice(last?.end ?? 0, hunk.start).join(''), hunk.text)
    last = hunk
  }
  return Buffer.from(merged.join('') + lines.slice(last?.end ?? 0).join(''), 'latin1')
}

const newlineOf = (bytes: Buffer): string => encodingOf(bytes).encode('\n').toString('latin1')

/** One character for each byte. In UTF-16 a newline counts only where a character begins. */
function linesOf(bytes: Buffer, newline: string): string[] {
  const text = bytes.toString('latin1')
  const lines: string[] = []
  let start = 0
  for (let at = text.indexOf(newline); at !== -1; at = text.indexOf(newline, at + 1)) {
    if (at % newline.length === 0) lines.push(text.slice(start, (start = at + newline.length)))
  }
  return start < text.length ? [...lines, text.slice(start)] : lines
}

function hunksBetween(base: string[], side: string[]): Hunk[] {
  const hunks: Hunk[] = []
  let start = 0
  let from = 0
  for (const [end, to] of [...matches(base, side), [base.length, side.length] as const]) {
    if (end > start || to > from) {
      const [up, down] = to === from ? play(base, start, end) : end === start ? play(side, from, to) : [0, 0]
      hunks.push({ start, end, text: side.slice(from, to).join(''), reach: [start - up, end + down] })
    }
    start = end + 1
    from = to + 1
  }
  return hunks
}

/** How far up and down a run of added or removed lines could slide with the same result. */
function play(lines: string[], start: number, end: number): [number, number] {
  let [up, down] = [0, 0]
  while (up < start && lines[start - up - 1] === lines[end - up - 1]) up++
  while (end + down < lines.length && lines[start + down] === lines[end + down]) down++
  return [up, down]
}

/** The positions of the lines that stay, in both. */
function matches(base: string[], side: string[]): [number, number][] {
  const shorter = Math.min(base.length, side.length)
  let head = 0
  while (head < shorter && base[head] === side[head]) head++
  let tail = 0
  while (head + tail < shorter && base.at(-1 - tail) === side.at(-1 - tail)) tail++

  // A line that the other lacks cannot match, and leaving those out keeps the search short.
  const shared = (lines: string[], other: string[]) => {
    const known = new Set(other.slice(head, other.length - tail))
    return lines
      .slice(head, lines.length - tail)
      .flatMap((line, at) => (known.has(line) ? { line, at: head + at } : []))
  }
  const [left, right] = [shared(base, side), shared(side, base)]
  const textOf = (entries: typeof left) => entries.map(({ line }) => line)
  const pairs = Array.from({ length: head }, (_, at): [number, number] => [at, at])
  let [inLeft, inRight] = [0, 0]
  for (const { added, removed, count } of diffArrays(textOf(left), textOf(right), { maxEditLength: MOST_EDITS }) ??
    []) {
    for (let step = 0; step < count; step++) {
      const one = added ? undefined : left[inLeft++]
      const other = removed ? undefined : right[inRight++]
      if (one && other) pairs.push([one.at, other.at])
    }
  }
  for (let back = tail; back > 0; back--) pairs.push([base.length - back, side.length - back])
  return pairs
}
