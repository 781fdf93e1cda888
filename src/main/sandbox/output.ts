import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import stripAnsi from 'strip-ansi'
import { messageOf } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'

/** Leaves room in a tool result for the status line and notes. */
const halfOf = (resultBytes: number): number => Math.floor(Math.max(resultBytes - 2048, resultBytes / 2) / 2)
const HALF = halfOf(limits.toolResult)

/** Text as a terminal would leave it: no escape codes, and only the last state of a progress line. */
export function plainText(output: string): string {
  const lines = stripAnsi(output).toWellFormed().split('\n')
  return lines.map((line) => line.split('\r').findLast((part) => part !== '') ?? '').join('\n')
}

/** A command's output: what the model has not read yet, in bounded memory, and all of it in a file once it is long. */
export class Output {
  readonly #file: string
  readonly #logLimit: number
  #head = ''
  #tail = ''
  #skipped = false
  /** Everything so far, until there is a log. */
  #held: string | null = ''
  #log: number | null = null
  #logged = 0
  #logProblem: string | null = null

  constructor(file: string, logLimit: number = limits.commandLog) {
    this.#file = file
    this.#logLimit = logLimit
  }

  append(text: string): void {
    const room = HALF - this.#head.length
    this.#head += text.slice(0, room)
    this.#tail += text.slice(room)
    if (this.#tail.length > 4 * HALF) {
      this.#tail = this.#tail.slice(-2 * HALF)
      this.#skipped = true
    }
    if (this.#held === null) this.#write(text)
    else if ((this.#held += text).length > limits.shownOutputChars) this.startLog()
  }

  /** What was printed since the last call: whole, or its head and tail with the log's path. */
  take(resultBytes: number): string {
    const half = halfOf(resultBytes)
    const text = plainText(`${this.#head}${this.#skipped ? '\n' : ''}${this.#tail}`)
    const bytes = Buffer.from(text)
    const whole = !this.#skipped && bytes.length <= 2 * half
    this.#head = this.#tail = ''
    this.#skipped = false
    if (whole) return text

    this.startLog()
    const middle = Math.min(half, bytes.length >> 1)
    const where = `Full output: ${this.#file}${this.#logProblem ? `\n(That file is incomplete: ${this.#logProblem}.)` : ''}`
    return `${bytes.subarray(0, middle).toString()}\n[... output cut ...]\n${where}\n[...]\n${bytes.subarray(-middle).toString()}`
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
      writeFileSync(this.#log, bytes.subarray(0, this.#logLimit - this.#logged))
      this.#logged += bytes.length
      if (this.#logged <= this.#logLimit) return
      this.#logProblem = `it was cut at ${formatSize(this.#logLimit)}`
      writeFileSync(this.#log, `\n[${this.#logProblem}]\n`)
    } catch (error) {
      this.#logProblem = messageOf(error)
    }
  }

  /** Frees the log's descriptor. What is unread can still be taken. */
  close(): void {
    if (this.#log !== null) closeSync(this.#log)
    this.#log = null
  }
}
