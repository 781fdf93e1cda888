import { isUtf8 } from 'node:buffer'
import { headOf } from '../../shared/text.ts'
import { encodingOf } from '../system/encodings.ts'

/**
 * A file's lines, counted from 0, both as text and as the bytes they came from. The text is only for matching and
 * showing: bytes that are not UTF-8 read as U+FFFD there, as they do for the model.
 */
export class TextFile {
  readonly lineCount: number
  /** The byte-order mark, and the odd last byte of a damaged UTF-16 file. Neither belongs to a line. */
  readonly head: Buffer
  readonly tail: Buffer
  readonly encode: (text: string) => Buffer
  readonly #width: number
  readonly #body: Buffer
  readonly #text: string
  readonly #textStarts: Uint32Array
  readonly #unitStarts: Uint32Array

  constructor(bytes: Buffer) {
    const encoding = encodingOf(bytes)
    const end = bytes.length - (bytes.length % encoding.width)
    this.head = encoding.mark
    this.tail = bytes.subarray(end)
    this.encode = (text) => encoding.encode(text)
    this.#width = encoding.width
    this.#body = bytes.subarray(encoding.mark.length, end)
    this.#text = encoding.decode(this.#body)
    this.#textStarts = lineStarts(this.#text)
    const unitPerChar = this.#text.length * encoding.width === this.#body.length
    this.#unitStarts = unitPerChar ? this.#textStarts : lineStarts(this.#body.toString('latin1'))
    this.lineCount = this.#textStarts.length - 1
  }

  /** The same lines with other text, for matching and showing. `change` must keep to the line. */
  seenThrough(change: (text: string) => string): TextFile {
    const text = change(this.#text)
    return text === this.#text ? this : new TextFile(Buffer.from(text))
  }

  get binary(): boolean {
    return this.#text.includes('\0')
  }

  /** Without its ending. */
  line(index: number): string {
    return this.#text.slice(this.#textStarts[index], (this.#textStarts[index + 1] ?? 0) - this.ending(index).length)
  }

  /** Empty for a last line that has none, and outside the file. */
  ending(index: number): string {
    const end = this.#textStarts[index + 1]
    if (!end || this.#text[end - 1] !== '\n') return ''
    return this.#text[end - 2] === '\r' ? '\r\n' : '\n'
  }

  /** The lines from `start` up to `end`, endings included. */
  bytes(start: number, end: number): Buffer {
    const offset = (line: number) => (this.#unitStarts[line] ?? 0) * this.#width
    return this.#body.subarray(offset(start), offset(end))
  }

  /** False when the text of these lines does not tell all of their bytes. */
  readable(start: number, end: number): boolean {
    return this.#width === 2 ? this.#slice(start, end).isWellFormed() : isUtf8(this.bytes(start, end))
  }

  #slice(start: number, end: number): string {
    return this.#text.slice(this.#textStarts[start], this.#textStarts[end])
  }
}

/** Where each line starts, and then where the last one ends. */
function lineStarts(text: string): Uint32Array {
  const next = (start: number) => text.indexOf('\n', start) + 1 || text.length
  let count = 0
  for (let at = 0; at < text.length; at = next(at)) count++
  const starts = new Uint32Array(count + 1)
  for (let line = 1, at = 0; line <= count; line++) starts[line] = at = next(at)
  return starts
}

const MAX_CHARS = 400

/** A line as a refusal shows it: of bounded length, with control characters other than tab spelled out. */
export function quoteLine(line: string): string {
  const shown = headOf(line, MAX_CHARS)
    .toWellFormed()
    .replace(/(?!\t)\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`)
  return line.length > MAX_CHARS ? `${shown}… (${line.length - MAX_CHARS} more characters)` : shown
}
