import { looksRandom } from './values.ts'

const GRAM = 4
/** Of a value that was cut, or wrapped over lines, a run of this length is found too. */
const PIECE = 16
const NEWLINE = 10
const WORD_CHARACTER = /[a-z\d]/i

export interface Match {
  start: number
  end: number
  /** The text that it is all or a piece of. */
  of: string
}

/**
 * Finds any number of one-line texts in one pass. Every run of four characters in them is indexed, so it is enough to
 * look at one place in each stretch that is as long as the shortest.
 */
export class Matcher {
  /** The texts, with a line break before and after each. */
  readonly #all: string
  readonly #longest: number
  readonly #stride: number
  readonly #shift: number
  /** A hash table of places in `#all`, with its chains. 0 ends a chain. */
  readonly #first: Int32Array
  readonly #next: Int32Array
  readonly #shortStarts: Set<string>

  constructor(texts: string[]) {
    this.#all = `\n${texts.join('\n')}\n`
    this.#longest = texts.reduce((most, { length }) => Math.max(most, length), 0)
    this.#stride = texts.reduce((least, { length }) => Math.min(least, length), PIECE) - GRAM + 1
    this.#shift = Math.max(8, Math.min(16, Math.clz32(this.#all.length) - 3))
    this.#first = new Int32Array(2 ** (32 - this.#shift))
    this.#next = new Int32Array(this.#all.length)
    this.#shortStarts = new Set(texts.flatMap((text) => [1, 2, 3].map((length) => text.slice(0, length))))
    let start = 1
    for (const text of texts) {
      for (let at = 0; at + GRAM <= text.length; at++) {
        // A long run of one character would be tried at each of its places, all through a flood of that character.
        if (at >= this.#stride && text.startsWith(text.charAt(at).repeat(GRAM), at)) continue
        const slot = this.#slot(text, at)
        this.#next[start + at] = this.#first[slot] ?? 0
        this.#first[slot] = start + at
      }
      start += text.length + 1
    }
  }

  #slot(text: string, at: number): number {
    const gram =
      text.charCodeAt(at) ^
      (text.charCodeAt(at + 1) << 8) ^
      (text.charCodeAt(at + 2) << 16) ^
      (text.charCodeAt(at + 3) << 24)
    return Math.imul(gram, 0x9e3779b1) >>> this.#shift
  }

  /** How many characters agree, going one way from both places. */
  #run(text: string, at: number, place: number, step: 1 | -1): number {
    for (let length = 0; ; length++) {
      const code = this.#all.charCodeAt(place + step * length)
      if (code === NEWLINE || code !== text.charCodeAt(at + step * length)) return length
    }
  }

  #matchAt(text: string, at: number, place: number, isRow = false): Match | null {
    const after = this.#run(text, at, place, 1)
    if (after < GRAM) return null
    const before = this.#run(text, at - 1, place - 1, -1)
    const [start, end] = [at - before, at + after]
    const opens = this.#all[place - before - 1] === '\n' || (isRow && start === 0)
    const closes = this.#all[place + after] === '\n' || (isRow && end === text.length)
    if (!opens || !closes) {
      // A word that goes on differently is another value with the same beginning.
      const goesOn =
        (!opens && WORD_CHARACTER.test(text.charAt(start - 1))) || (!closes && WORD_CHARACTER.test(text.charAt(end)))
      if (end - start < PIECE || goesOn || !looksRandom(text.slice(start, end))) return null
    }
    return { start, end, of: this.#all.slice(this.#all.lastIndexOf('\n', place) + 1, this.#all.indexOf('\n', place)) }
  }

  /** In order, and apart. Of two that overlap, the later is only what is left of it. */
  find(text: string): Match[] {
    const found: Match[] = []
    for (let at = 0; at + GRAM <= text.length;) {
      let onward = at + this.#stride
      for (let place = this.#first[this.#slot(text, at)] ?? 0; place !== 0; place = this.#next[place] ?? 0) {
        const match = this.#matchAt(text, at, place)
        if (!match) continue
        found.push(match)
        onward = Math.max(onward, match.end - this.#stride - GRAM + 2)
      }
      at = onward
    }
    const apart: Match[] = []
    for (const { start, end, of } of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
      const covered = apart.at(-1)?.end ?? 0
      if (end > covered) apart.push({ start: Math.max(start, covered), end, of })
    }
    return apart
  }

  /** For a few characters that were cut out of a text, so that either end may run through a match. They may overlap. */
  findInRow(row: string): Match[] {
    const found: (Match | null)[] = []
    for (let at = 0; at + GRAM <= row.length; at++)
      for (let place = this.#first[this.#slot(row, at)] ?? 0; place !== 0; place = this.#next[place] ?? 0)
        found.push(this.#matchAt(row, at, place, true))
    return found.filter((match) => match !== null)
  }

  /** From where the text's end could be the beginning of one, or else its length. */
  unfinishedFrom(text: string): number {
    for (let at = Math.max(text.lastIndexOf('\n') + 1, text.length - this.#longest); at < text.length; at++) {
      if (at + GRAM > text.length) {
        if (this.#shortStarts.has(text.slice(at))) return at
        continue
      }
      for (let place = this.#first[this.#slot(text, at)] ?? 0; place !== 0; place = this.#next[place] ?? 0)
        if (this.#all[place - 1] === '\n' && at + this.#run(text, at, place, 1) === text.length) return at
    }
    return text.length
  }
}
