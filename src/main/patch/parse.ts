import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { quoteLine } from './text-file.ts'

export type ChunkLine = { sign: ' ' | '-' | '+'; text: string }
export type Chunk = { anchors: string[]; lines: ChunkLine[]; atEnd: boolean }
export type Section =
  /** The whole of a file, which may replace one that the model knows. */
  | { kind: 'add'; path: string; text: string }
  | { kind: 'replace'; path: string; old: string; text: string; all: boolean }
  | { kind: 'delete'; path: string }
  | { kind: 'update'; path: string; moveTo: string | null; chunks: Chunk[] }
export type Patch = { sections: Section[] }

const BEGIN = '*** Begin Patch'
const END = '*** End Patch'
const END_OF_FILE = '*** End of File'
const MOVE = '*** Move to:'
const HEADER = /^\*\*\* (Add|Delete|Update) File:(.*)$/s
const FENCE = /^```+\w*$/
const HEREDOC = /^(?:apply_patch\s*)?<<-?\s*(['"]?)(\w+)\1$/
/** A unified diff's `@@ -1,2 +1,3 @@`. Models miscount, so it is read as a bare `@@`. */
const LINE_NUMBERS = /^@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@/
const MAX_PATH_CHARS = 4096
const MAX_PATH_DEPTH = 128

export function refuseTooLarge(text: string): void {
  if (Buffer.byteLength(text) > limits.patch)
    throw new Refusal(`The edit is larger than the limit of ${formatSize(limits.patch)}. Send it in parts.`)
}

export const A_PATH = `a path of at most ${MAX_PATH_CHARS} characters and ${MAX_PATH_DEPTH} names`

export const isPath = (path: string): boolean =>
  /^[^\0]+$/.test(path) &&
  path.isWellFormed() &&
  path.length <= MAX_PATH_CHARS &&
  path.split('/').length <= MAX_PATH_DEPTH

/** Reads a patch in the V4A format. No file is looked at. */
export function parsePatch(text: string): Patch {
  refuseTooLarge(text)
  const reader = openEnvelope(text)
  const sections: Section[] = []
  for (reader.skipToSection(); !reader.done; reader.skipToSection()) sections.push(readSection(reader))
  if (sections.length === 0) throw new Refusal('The patch names no file.')
  return { sections }
}

class Reader {
  readonly #lines: string[]
  #at: number
  readonly #end: number

  constructor(lines: string[], start: number, end: number) {
    this.#lines = lines
    this.#at = start
    this.#end = end
  }

  get done(): boolean {
    return this.#at >= this.#end
  }

  /** With its carriage return, if it has one. */
  get rawLine(): string {
    return this.done ? '' : (this.#lines[this.#at] ?? '')
  }

  get line(): string {
    return this.rawLine.endsWith('\r') ? this.rawLine.slice(0, -1) : this.rawLine
  }

  advance(): void {
    this.#at++
  }

  skipBlanks(): void {
    while (!this.done && this.line.trim() === '') this.advance()
  }

  /** Also the seam between two patches that were sent as one, and an end that was written twice. */
  skipToSection(): void {
    for (this.skipBlanks(); this.line === END; this.skipBlanks()) {
      this.advance()
      this.skipBlanks()
      if (this.rawLine.trimEnd() === BEGIN) this.advance()
    }
  }

  expected(what: string): Refusal {
    const found = quoteLine(this.#lines[this.#at] ?? '')
    return new Refusal(`Line ${this.#at + 1} of the patch: expected ${what}, but found: ${found}`)
  }
}

function openEnvelope(text: string): Reader {
  // In a patch that was converted to CRLF as a whole, carriage returns mean nothing.
  const lines = text.split(/(?<!\r)\n/.test(text.trim()) ? '\n' : '\r\n')
  const filled = lines.flatMap((line, index) => (line.trim() === '' ? [] : [index]))
  const at = (index: number) => filled.at(index) ?? 0
  const marker = (index: number) => (lines[at(index)] ?? '').trim()
  const first = HEREDOC.test(marker(0)) || FENCE.test(marker(0)) ? 1 : 0
  const closed = FENCE.test(marker(0)) ? FENCE.test(marker(-1)) : HEREDOC.exec(marker(0))?.[2] === marker(-1)
  const last = closed ? -2 : -1
  const is = (index: number, wanted: string) => marker(index).replace(/ \*\*\*$/, '') === wanted
  // Only the end is needed: it tells a whole patch from one that was cut off.
  const begins = is(first, BEGIN)
  if (!begins && !HEADER.test(marker(first))) throw new Reader(lines, at(first), lines.length).expected(`"${BEGIN}"`)
  if (!is(last, END))
    throw new Reader(lines, at(last), lines.length).expected(`"${END}" as the last line (was it cut off?)`)
  return new Reader(lines, at(first) + (begins ? 1 : 0), at(last))
}

function readSection(reader: Reader): Section {
  const header = HEADER.exec(reader.line.trim())
  if (!header) throw reader.expected('"*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"')
  const padding = reader.line.slice(0, reader.line.indexOf('*'))
  const path = readPath(reader, header[2] ?? '')
  if (header[1] === 'Delete') return { kind: 'delete', path }
  if (header[1] === 'Add') return { kind: 'add', path, text: readNewFile(reader, path) }

  const next = reader.line.trim()
  const moveTo = next.startsWith(MOVE) ? readPath(reader, next.slice(MOVE.length)) : null
  const chunks = readChunks(reader, path, padding)
  if (chunks.some(changesLines)) return { kind: 'update', path, moveTo, chunks }
  if (moveTo !== null) return { kind: 'update', path, moveTo, chunks: [] }
  throw new Refusal(`The update of ${path} changes nothing: it has no line that starts with "+" or "-".`)
}

export function changesLines(chunk: Chunk): boolean {
  return chunk.lines.some((line) => line.sign !== ' ')
}

function readPath(reader: Reader, text: string): string {
  const path = text.trim()
  if (!isPath(path)) throw reader.expected(`${A_PATH} after the colon`)
  reader.advance()
  return path
}

function readNewFile(reader: Reader, path: string): string {
  const lines: string[] = []
  let length = 0
  for (; !reader.done && reader.line !== END && !HEADER.test(reader.line.trim()); reader.advance()) {
    if (reader.line.trim() === END_OF_FILE) {
      reader.advance()
      break
    }
    const added = reader.line.startsWith('+')
    if (!added && reader.line.trim() !== '') throw reader.expected(`"+" before each line of the new file ${path}`)
    lines.push(`${added ? reader.rawLine.slice(1) : reader.rawLine}\n`)
    // Blank lines after the last "+" only set the next section apart.
    if (added) length = lines.length
  }
  return lines.slice(0, length).join('')
}

function readChunks(reader: Reader, path: string, padding: string): Chunk[] {
  // A leading space also marks context, so here a marker may be padded only as its section's header was.
  const marker = () => (reader.line.startsWith(padding) ? reader.line.slice(padding.length) : reader.line)
  const atAnchor = () => marker().startsWith('@@')
  const atEndOfFile = () => marker().trimEnd() === END_OF_FILE
  const atNextSection = () => reader.done || reader.line === END || HEADER.test(marker())

  const chunks: Chunk[] = []
  while (!atNextSection()) {
    const chunk: Chunk = { anchors: [], lines: [], atEnd: false }
    for (; atAnchor(); reader.advance()) {
      const anchor = marker().replace(/^@@ ?/, '')
      if (anchor.trim() !== '' && !LINE_NUMBERS.test(marker())) chunk.anchors.push(anchor)
    }
    let written = 0
    for (; !atNextSection() && !atAnchor() && !atEndOfFile(); reader.advance()) {
      chunk.lines.push(readChunkLine(reader, path))
      if (reader.line !== '') written = chunk.lines.length
    }
    // Empty lines after nothing but additions set chunks apart. As context they would pull the chunk from its anchor.
    const body = chunk.lines.slice(0, written)
    if (written === 0 || (chunk.anchors.length > 0 && body.every((line) => line.sign === '+'))) chunk.lines = body
    if (atEndOfFile()) {
      chunk.atEnd = true
      reader.advance()
      reader.skipBlanks()
      if (!atNextSection() && !atAnchor()) throw reader.expected(`"@@" or the next file after "${END_OF_FILE}"`)
    }
    if (chunk.lines.length > 0 || chunk.anchors.length > 0) chunks.push(chunk)
  }
  return chunks
}

function readChunkLine(reader: Reader, path: string): ChunkLine {
  const sign = reader.line[0] ?? ' '
  if (sign === ' ' || sign === '-' || sign === '+') return { sign, text: reader.line.slice(1) }
  throw reader.expected(`a space, "-", "+" or "@@" at the start of each line in the update of ${path}`)
}
