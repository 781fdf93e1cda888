import stripAnsi from 'strip-ansi'

const MAX_LINE_CHARS = 64 * 1024

/** Turns pieces of output into plain lines. The rest of a very long line is dropped. */
export class Lines {
  readonly #hear: (line: string) => void
  #open = ''

  constructor(hear: (line: string) => void) {
    this.#hear = hear
  }

  add(text: string): void {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) this.endLine()
      this.#open += piece.slice(0, MAX_LINE_CHARS - this.#open.length)
    }
  }

  endLine(): void {
    this.#hear(stripAnsi(this.#open).trimEnd())
    this.#open = ''
  }
}
