import type { TextFile } from './text-file.ts'

export type Normalize = (line: string) => string

/** The format's four ways to compare lines, strictest first. */
export const comparisons: Normalize[] = [(line) => line, (line) => line.trimEnd(), (line) => line.trim(), loosest]

export function loosest(line: string): string {
  const trimmed = line.trim()
  if (!/[\u0080-\uffff]/.test(trimmed)) return trimmed
  return trimmed
    .normalize()
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/\p{Zs}/gu, ' ')
}

export type Pattern = readonly string[]

/** More than the distinct lines that fit in a patch, so that a state and a line make one number. */
const LINE_IDS = 2 ** 24

/**
 * Finds runs of lines in a file, for all patterns in one reading (Aho-Corasick, with lines for letters).
 * Searching pattern by pattern would cost chunks times lines whenever the strict comparisons fail.
 */
export class LineSearch {
  readonly #lineIds = new Map<string, number>()
  readonly #edges = new Map<number, number>()
  /** A state is the start of some pattern. Its suffix is the longest other state that it ends with. */
  readonly #suffix = [0]
  readonly #stateOf = new Map<Pattern, number>()
  /** For each count of lines read, the longest state that they end with. */
  readonly #reached: Uint32Array
  /** Numbers states so that those which end with state s are the `span[s]` numbers from `rank[s]` on. */
  readonly #rank: Uint32Array
  readonly #span: Uint32Array
  /** Where each state last ends in the file, or 0 for nowhere. */
  readonly #lastEnd: Uint32Array

  constructor(file: TextFile, patterns: Pattern[], normalize: Normalize) {
    this.#addStates(patterns, normalize)
    const states = this.#suffix.length
    this.#reached = new Uint32Array(file.lineCount + 1)
    this.#lastEnd = new Uint32Array(states)
    for (let end = 1, state = 0; end <= file.lineCount; end++) {
      const id = this.#lineIds.get(normalize(file.line(end - 1)))
      state = id === undefined ? 0 : this.#step(state, id)
      this.#reached[end] = state
      this.#lastEnd[state] = end
    }

    const span = (this.#span = new Uint32Array(states).fill(1))
    for (let state = states - 1; state > 0; state--) {
      const suffix = at(this.#suffix, state)
      span[suffix] = at(span, suffix) + at(span, state)
      this.#lastEnd[suffix] = Math.max(at(this.#lastEnd, suffix), at(this.#lastEnd, state))
    }
    const rank = (this.#rank = new Uint32Array(states))
    const taken = new Uint32Array(states)
    for (let state = 1; state < states; state++) {
      const suffix = at(this.#suffix, state)
      rank[state] = at(rank, suffix) + 1 + at(taken, suffix)
      taken[suffix] = at(taken, suffix) + at(span, state)
    }
  }

  /** The first line from `from` on where `pattern` starts. Costs the distance to it, and nothing if there is none. */
  first(pattern: Pattern, from: number): number | null {
    const state = this.#stateOf.get(pattern)
    if (state === undefined) return null
    for (let end = from + pattern.length; end <= at(this.#lastEnd, state); end++) {
      if (this.#endsAt(state, end)) return end - pattern.length
    }
    return null
  }

  /** The last line where `pattern` starts and still ends before line `limit`. */
  last(pattern: Pattern, limit: number): number | null {
    const state = this.#stateOf.get(pattern)
    if (state === undefined) return null
    for (let end = limit; end >= pattern.length; end--) if (this.#endsAt(state, end)) return end - pattern.length
    return null
  }

  #endsAt(state: number, end: number): boolean {
    const offset = at(this.#rank, at(this.#reached, end)) - at(this.#rank, state)
    return offset >= 0 && offset < at(this.#span, state)
  }

  /** Shorter states come first, so a state's suffix is complete by the time it is needed. */
  #addStates(patterns: Pattern[], normalize: Normalize): void {
    let growing = patterns.map((pattern) => ({ pattern, state: 0 }))
    for (let depth = 0; growing.length > 0; depth++) {
      growing = growing.filter((entry) => {
        const line = entry.pattern[depth]
        if (line === undefined) this.#stateOf.set(entry.pattern, entry.state)
        else entry.state = this.#extend(entry.state, normalize(line))
        return line !== undefined
      })
    }
  }

  #extend(state: number, line: string): number {
    const id = this.#lineIds.get(line) ?? this.#lineIds.size
    this.#lineIds.set(line, id)
    const known = this.#edges.get(state * LINE_IDS + id)
    if (known !== undefined) return known
    const added = this.#suffix.push(state === 0 ? 0 : this.#step(at(this.#suffix, state), id)) - 1
    this.#edges.set(state * LINE_IDS + id, added)
    return added
  }

  #step(from: number, id: number): number {
    for (let state = from; ; state = at(this.#suffix, state)) {
      const next = this.#edges.get(state * LINE_IDS + id)
      if (next !== undefined || state === 0) return next ?? 0
    }
  }
}

function at(numbers: ArrayLike<number>, index: number): number {
  return numbers[index] ?? 0
}
