import { Refusal } from '../../shared/errors.ts'
import { comparisons, LineSearch, loosest, type Normalize, type Pattern } from './line-search.ts'
import { explainMismatch, showLines, showTwoPlaces } from './nearest.ts'
import { changesLines, type Chunk, type ChunkLine } from './parse.ts'
import type { TextFile } from './text-file.ts'

/** Replaces the lines from `start` up to `end`. A file's edits are in order, with a kept line between any two. */
export type LineEdit = { start: number; end: number; added: string[] }

/** One way to read a chunk: its lines, and those of them that the file must hold. */
type Reading = { lines: ChunkLine[]; pattern: Pattern }
type Match = { pattern: Pattern; search: Pick<LineSearch, 'last'>; start: number }
/** `mustBeUnique` names the chunk, when nothing but its own lines say where it goes. */
type Placed = Match & { mustBeUnique?: string }
type Target = { label: string; anchors: Pattern[]; readings: [Reading, ...Reading[]]; chunk: Chunk }

/** Each costs a pass over the file. */
const MOST_PARTIAL_ANCHORS = 200
/** How an anchor may stand for a line that it does not spell out, the likeliest first. */
const PARTIAL_FITS: ((line: string, anchor: string) => boolean)[] = [
  (line, anchor) => line.startsWith(anchor) && !/^\w\w/.test(line.slice(anchor.length - 1)),
  (line, anchor) => line.startsWith(anchor),
  (line, anchor) => line.includes(anchor),
]

/** Finds where each chunk goes, or refuses with what the model needs to correct it. `name` is for messages. */
export function locate(file: TextFile, chunks: Chunk[], name: string): LineEdit[] {
  const targets = chunks.map((chunk, index): Target => {
    const label = `Chunk ${index + 1} of ${name}`
    return { label, anchors: chunk.anchors.map((anchor) => [anchor]), readings: readingsOf(chunk), chunk }
  })
  const locator = new Locator(file, targets)
  const edits: LineEdit[] = []
  for (const target of targets) {
    const { start, lines } = locator.place(target)
    addEdits(edits, start, lines)
  }
  locator.refuseAmbiguity()
  return edits
}

/** Places chunks from the top down, each as early as it fits under the strictest comparison that finds it. */
class Locator {
  readonly #file: TextFile
  readonly #patterns: Pattern[]
  readonly #searches = new Map<Normalize, LineSearch>()
  readonly #placed: Placed[] = []
  readonly #passedAnchors = new Set<string>()
  #cursor = 0
  #partialAnchors = 0
  #looseLines: string[] | undefined

  constructor(file: TextFile, targets: Target[]) {
    this.#file = file
    this.#patterns = targets
      .flatMap(({ anchors, readings }) => [...anchors, ...readings.map(({ pattern }) => pattern)])
      .filter((pattern) => pattern.length <= file.lineCount)
  }

  place({ label, anchors, readings, chunk }: Target): { start: number; lines: ChunkLine[] } {
    let anchored = false
    for (const anchor of anchors) anchored = this.#passAnchor(anchor, label)
    const mustBeUnique = anchored || !changesLines(chunk) ? undefined : label
    // A chunk may repeat its anchor as its first line. That reading comes last, as the format looks after the anchor.
    const repeats = anchored && loosest(readings[0].pattern[0] ?? '') === loosest(this.#file.line(this.#cursor - 1))
    for (const from of repeats ? [this.#cursor, this.#cursor - 1] : [this.#cursor]) {
      for (const { lines, pattern } of readings) {
        const match = this.#find(pattern, chunk.atEnd ? Math.max(from, this.#file.lineCount - pattern.length) : from)
        if (!match) continue
        if (match.start < this.#cursor) this.#placed.pop()
        this.#accept({ ...match, mustBeUnique })
        return { start: match.start, lines }
      }
    }
    const { pattern } = readings.findLast((reading) => reading.pattern.length > 0) ?? readings[0]
    throw new Refusal(`${label} does not match. ${this.#whyNot(pattern, chunk.atEnd)}`)
  }

  /** Places everything again from the bottom up. What lands elsewhere has two places, given the chunks around it. */
  refuseAmbiguity(): void {
    let limit = this.#file.lineCount
    let earliest: { placed: Placed; other: number } | undefined
    for (const placed of this.#placed.toReversed()) {
      limit = placed.search.last(placed.pattern, limit) ?? placed.start
      if (placed.mustBeUnique && limit !== placed.start) earliest = { placed, other: limit }
    }
    if (!earliest) return
    const { mustBeUnique: label, pattern, start } = earliest.placed
    if (pattern.length === 0) {
      throw new Refusal(
        `${label} only adds lines and does not say where. Give it context lines, ` +
          'or "@@ " and the whole line to add after, or end it with "*** End of File" to append.',
      )
    }
    throw new Refusal(
      `${label} fits more than one place, such as lines ${start + 1} and ${earliest.other + 1}. ` +
        `Add context lines, or "@@ " and a whole line above the place you mean.\n` +
        showTwoPlaces(this.#file, start, earliest.other, pattern.length),
    )
  }

  /**
   * False where the anchor settles nothing, so that the chunk's own lines must. Several chunks may name the function
   * that they are in, and a part of a line may fit several.
   */
  #passAnchor(anchor: Pattern, label: string): boolean {
    const key = loosest(anchor.join())
    const passed = this.#passedAnchors.has(key)
    this.#passedAnchors.add(key)
    const match = this.#find(anchor, this.#cursor)
    if (match) this.#accept(match)
    if (match || passed) return match !== null

    const [start, other] = this.#find(anchor, 0) ? [] : this.#linesWithPart(key.replace(/\s*@@$/, ''))
    if (start === undefined)
      throw new Refusal(`${label} has an anchor that was not found. ${this.#whyNot(anchor, false)}`)
    if (other === undefined) this.#accept({ pattern: anchor, start, search: { last: () => start } })
    else this.#cursor = start
    return other === undefined
  }

  /** From the cursor on. */
  #linesWithPart(part: string): number[] {
    if (part === '' || ++this.#partialAnchors > MOST_PARTIAL_ANCHORS) return []
    const file = this.#file
    const lines = (this.#looseLines ??= Array.from({ length: file.lineCount }, (_, at) => loosest(file.line(at))))
    const having = [...lines.keys()].filter((at) => at >= this.#cursor && lines[at]?.includes(part))
    const found = PARTIAL_FITS.map((fits) => having.filter((at) => fits(lines[at] ?? '', part)))
    return found.find((each) => each.length > 0) ?? []
  }

  #accept(placed: Placed): void {
    this.#placed.push(placed)
    this.#cursor = placed.start + placed.pattern.length
  }

  #find(pattern: Pattern, from: number): Match | null {
    for (const normalize of comparisons) {
      const search = this.#searches.get(normalize) ?? new LineSearch(this.#file, this.#patterns, normalize)
      this.#searches.set(normalize, search)
      const start = search.first(pattern, from)
      if (start !== null) return { pattern, search, start }
    }
    return null
  }

  #whyNot(pattern: Pattern, atEnd: boolean): string {
    const file = this.#file
    const found = this.#find(pattern, this.#cursor) ?? this.#find(pattern, 0)
    if (!found) return explainMismatch(file, pattern, atEnd ? file.lineCount - pattern.length : this.#cursor)
    if (found.start >= this.#cursor) {
      const end = showLines(file, file.lineCount - 1, file.lineCount)
      return `It fits at line ${found.start + 1}, but "*** End of File" pins it to the end, which is:\n${end}`
    }
    return (
      `It fits at line ${found.start + 1}, but must come after line ${this.#cursor}, where its anchor or the chunk ` +
      'before it ends. Chunks go from top to bottom and cannot share lines.\n' +
      showLines(file, found.start, found.start + pattern.length)
    )
  }
}

/** As written, and then without expecting the blank lines that it ends with, which models often imagine. */
function readingsOf(chunk: Chunk): Target['readings'] {
  const read = (lines: ChunkLine[]) => ({
    lines,
    pattern: lines.filter(({ sign }) => sign !== '+').map(({ text }) => text),
  })
  const lastSolid = chunk.lines.findLastIndex(({ sign, text }) => sign !== '+' && text !== '')
  const lastAdded = chunk.lines.findLastIndex(({ sign }) => sign === '+')
  const lines = chunk.lines.flatMap((line, index): ChunkLine[] => {
    if (index <= lastSolid || line.sign === '+') return [line]
    return line.sign === ' ' && index < lastAdded ? [{ sign: '+', text: '' }] : []
  })
  const [written, trimmed] = [read(chunk.lines), read(lines)]
  const differs = trimmed.pattern.length < written.pattern.length
  return differs && changesLines({ ...chunk, lines }) === changesLines(chunk) ? [written, trimmed] : [written]
}

export function addEdits(edits: LineEdit[], start: number, lines: ChunkLine[]): void {
  let at = start
  for (const { sign, text } of lines) {
    if (sign !== ' ') {
      let edit = edits.at(-1)
      if (edit?.end !== at) edits.push((edit = { start: at, end: at, added: [] }))
      if (sign === '-') edit.end++
      else edit.added.push(text)
    }
    if (sign !== '+') at++
  }
}
