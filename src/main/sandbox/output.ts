import { closeSync, mkdirSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { StringDecoder } from 'node:string_decoder'
import stripAnsi from 'strip-ansi'
import { messageOf } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { headOf, tailOf } from '../../shared/text.ts'
import { endOf, startOf } from '../system/text.ts'

/** Leaves room in a tool result for the status line and remarks. */
const halfOf = (resultBytes: number): number => Math.floor(Math.max(resultBytes - 2048, resultBytes / 2) / 2)
const HALF = halfOf(limits.toolResult)

/** Text as a terminal would leave it: no escape codes, and only the last state of a progress line. */
export function plainText(output: string): string {
  const lines = stripAnsi(output).toWellFormed().split('\n')
  return lines.map((line) => line.split('\r').findLast((part) => part !== '') ?? '').join('\n')
}

/** Hides secret values. */
export interface Masker {
  /** Goes up whenever other values are hidden than before. */
  readonly version: number
  /** Learns the values that the files hold now. */
  refresh(): Promise<unknown>
  /** If `more` may follow, an end that could begin a value is left as `rest`. */
  hideStart(text: string, more: boolean): { shown: string; rest: string }
}

const NO_MASKER: Masker = { version: 0, refresh: () => Promise.resolve(), hideStart: (shown) => ({ shown, rest: '' }) }
/** So little of a value tells nothing, and may well be the end of a prompt. */
const HARMLESS_CHARS = 3

/** A command's output without secret values: what the model has not read yet, in bounded memory, and all of it in a file once it is long. */
export class Output {
  readonly #file: string
  readonly #masker: Masker
  #listener: ((text: string) => void) | undefined
  /** Of the masker, when all that is kept so far went through it. */
  #version: number
  /** Held back, as it may begin a value. */
  #rest = ''
  /** The start of that, which `take` has shown all the same. */
  #taken = ''
  #head = ''
  #tail = ''
  #skipped = false
  /** Everything so far, until there is a log. */
  #held: string | null = ''
  #log: number | null = null
  #logged = 0
  #logProblem: string | null = null

  constructor(file: string, masker = NO_MASKER, listener?: (text: string) => void) {
    this.#masker = masker
    this.#listener = listener
    this.#version = masker.version
    this.#file = file
  }

  append(printed: string, more = true): void {
    const { shown: text, rest } = this.#masker.hideStart(this.#rest + printed, more)
    this.#rest = rest
    if (text === '') return
    this.#listener?.(text)
    const taken = text.startsWith(this.#taken.slice(0, text.length)) ? this.#taken.length : 0
    this.#taken = this.#taken.slice(text.length, taken)
    const head = this.#tail === '' ? headOf(text.slice(taken), Math.max(0, HALF - this.#head.length)) : ''
    this.#head += head
    this.#tail += text.slice(taken + head.length)
    if (this.#tail.length > 4 * HALF) {
      this.#tail = tailOf(this.#tail, 2 * HALF)
      this.#skipped = true
    }
    if (this.#held === null) this.#write(text)
    else if ((this.#held += text).length > limits.shownOutputChars) this.startLog()
  }

  /** Call before the output is shown: the command may itself have made the file whose value it printed. */
  async catchUp(more = true): Promise<void> {
    await this.#masker.refresh().catch(() => {})
    this.append('', more)
    if (this.#version === this.#masker.version) return
    this.#version = this.#masker.version
    const hide = (text: string): string => this.#masker.hideStart(text, false).shown
    if (this.#skipped) [this.#head, this.#tail] = [hide(this.#head), hide(this.#tail)]
    else {
      const all = hide(this.#head + this.#tail)
      this.#head = headOf(all, HALF)
      this.#tail = all.slice(this.#head.length)
    }
    if (this.#held === null) this.#rewriteLog()
    else this.#held = hide(this.#held)
  }

  #rewriteLog(): void {
    let old: number | undefined
    try {
      old = openSync(this.#file, 'r')
      rmSync(this.#file)
      this.#closeLog()
      this.#logged = 0
      const problem = this.#logProblem
      this.#logProblem = null
      const [buffer, decoder] = [Buffer.allocUnsafe(1024 * 1024), new StringDecoder()]
      for (let count = 1, rest = ''; count > 0;) {
        count = readSync(old, buffer)
        const hidden = this.#masker.hideStart(rest + decoder.write(buffer.subarray(0, count)), count > 0)
        this.#write(hidden.shown)
        rest = hidden.rest
      }
      this.#logProblem ??= problem
    } catch (error) {
      this.#logProblem ??= messageOf(error)
    } finally {
      if (old !== undefined) closeSync(old)
    }
  }

  /** What was printed since the last call: whole, or its head and tail with the log's path. */
  take(resultBytes: number): string {
    if (this.#rest.length <= HARMLESS_CHARS) {
      this.#tail += this.#rest.slice(this.#taken.length)
      this.#taken = this.#rest
    }
    const half = halfOf(resultBytes)
    const text = plainText(`${this.#head}${this.#skipped ? '\n' : ''}${this.#tail}`)
    const bytes = Buffer.byteLength(text)
    const whole = !this.#skipped && bytes <= 2 * half
    this.#head = this.#tail = ''
    this.#skipped = false
    if (whole) return text

    this.startLog()
    const middle = Math.min(half, bytes >> 1)
    const where = `Full output: ${this.#file}${this.#logProblem ? `\n(That file is incomplete: ${this.#logProblem}.)` : ''}`
    return `${startOf(text, middle)}\n[... output cut ...]\n${where}\n[...]\n${endOf(text, middle)}`
  }

  /** From now on the file holds all the output, however short. */
  startLog(): void {
    const held = this.#held
    if (held === null) return
    this.#held = null
    this.#write(held)
  }

  #write(text: string): void {
    if (this.#logProblem) return
    try {
      if (this.#log === null) mkdirSync(path.dirname(this.#file), { recursive: true })
      this.#log ??= openSync(this.#file, 'a', 0o600)
      const bytes = Buffer.from(text)
      writeFileSync(this.#log, bytes.subarray(0, limits.commandLog - this.#logged))
      this.#logged += bytes.length
      if (this.#logged <= limits.commandLog) return
      this.#logProblem = `it was cut at ${formatSize(limits.commandLog)}`
      writeFileSync(this.#log, `\n[${this.#logProblem}]\n`)
    } catch (error) {
      this.#logProblem = messageOf(error)
    }
  }

  /** Frees the log's descriptor. What is unread can still be taken. */
  close(): void {
    this.append('', false)
    this.#listener = undefined
    this.#closeLog()
  }

  #closeLog(): void {
    if (this.#log !== null) closeSync(this.#log)
    this.#log = null
  }
}
