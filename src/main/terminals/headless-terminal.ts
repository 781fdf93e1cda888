import { SerializeAddon } from '@xterm/addon-serialize/lib/addon-serialize.mjs'
import { Unicode11Addon } from '@xterm/addon-unicode11/lib/addon-unicode11.mjs'
import headless from '@xterm/headless'
import { SCROLLBACK_LINES } from '../../shared/events.ts'
import type { Process, Size } from '../system/process.ts'

const ESC = '\x1b'
const ALTERNATE_SCREEN = `${ESC}[?1049h`
/** Modes that the serializer leaves out: whether the cursor shows, and how the mouse is reported. */
const EXTRA_MODES = [25, 1006]
/** What may follow ESC in a sequence that is not yet complete. */
const UNFINISHED = /^(\[[0-?]*[ -/]*|[\]P]\P{Cc}*|[ -/]*)$/u
const LONGEST_SEQUENCE = 4096
/** With this many characters waiting to be drawn, the program waits too. */
const BACKLOG = 128 * 1024
/** Scrolling is what costs, here and in the window. Unchecked, `yes` would take all the time of both. */
const LINES_PER_MS = 50
const BURST_MS = 200

type Tty = NonNullable<Process['tty']>

/**
 * A terminal without a display. The end of a program's output does not tell what its screen shows, nor which modes it
 * set long ago, so a window that comes later gets a picture from here.
 */
export class HeadlessTerminal {
  readonly #xterm: headless.Terminal
  readonly #serializer = new SerializeAddon()
  readonly #waiting: { text: string; watched: boolean }[] = []
  readonly #modes = new Map<number, 'h' | 'l'>()
  #backlog = 0
  /** When the lines so far would all have been printed at the fastest pace. */
  #dueAt = 0
  #unfinished = ''
  #margins = ''
  #tty: Tty | null = null

  constructor(size: Size) {
    const xterm = new headless.Terminal({ ...size, scrollback: SCROLLBACK_LINES, allowProposedApi: true })
    this.#xterm = xterm
    xterm.loadAddon(this.#serializer)
    xterm.loadAddon(new Unicode11Addon())
    xterm.unicode.activeVersion = '11'
    // A window answers the program's queries. With none there, the program would wait in vain.
    xterm.onData((answer) => {
      if (!this.#waiting[0]?.watched) this.#tty?.write(answer)
    })

    // Each handler returns false, so that xterm's own runs too.
    for (const final of ['h', 'l'] as const) {
      xterm.parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        for (const mode of EXTRA_MODES) if (modes.includes(mode)) this.#modes.set(mode, final)
        return false
      })
    }
    xterm.parser.registerCsiHandler({ final: 'r' }, (rows) => {
      this.#margins = rows.join(';')
      return false
    })
    xterm.parser.registerEscHandler({ final: 'c' }, () => {
      this.#modes.clear()
      this.#margins = ''
      return false
    })
    xterm.buffer.onBufferChange(() => (this.#margins = ''))
    xterm.onResize(() => (this.#margins = ''))
  }

  connect(tty: Tty | null): void {
    this.#tty = tty
  }

  /** Holds back a sequence that is cut in two, so that a picture never falls in the middle of one. */
  write(output: string, watched: boolean): void {
    const all = this.#unfinished + output
    const last = all.lastIndexOf(ESC)
    const cut = last >= 0 && all.length - last < LONGEST_SEQUENCE && UNFINISHED.test(all.slice(last + 1))
    const text = cut ? all.slice(0, last) : all
    this.#unfinished = all.slice(text.length)
    if (text === '') return

    this.#waiting.push({ text, watched })
    this.#backlog += text.length
    const now = performance.now()
    this.#dueAt = Math.max(this.#dueAt, now - BURST_MS) + text.split('\n').length / LINES_PER_MS
    if (this.#backlog > BACKLOG || this.#dueAt > now) this.#tty?.pause()
    this.#xterm.write(text, () => {
      this.#waiting.shift()
      this.#backlog -= text.length
      if (this.#backlog === 0) this.#resumeWhenDue()
    })
  }

  #resumeWhenDue(): void {
    const early = this.#dueAt - performance.now()
    if (early > 0) setTimeout(() => this.#tty?.resume(), early)
    else this.#tty?.resume()
  }

  resize({ cols, rows }: Size): void {
    this.#xterm.resize(cols, rows)
  }

  /** Output that draws all that has been written so far on an empty terminal of this size. */
  picture(): { data: string; size: Size } {
    const { cols, rows, buffer } = this.#xterm
    const parts = [
      // The serializer would carry the last colour of the normal screen into the alternate one.
      this.#serializer.serialize().replace(ALTERNATE_SCREEN, `${ESC}[m${ALTERNATE_SCREEN}`),
      ...[...this.#modes].map(([mode, state]) => `${ESC}[?${mode}${state}`),
      // Setting margins moves the cursor.
      this.#margins && `${ESC}[${this.#margins}r${ESC}[${buffer.active.cursorY + 1};${buffer.active.cursorX + 1}H`,
      ...this.#waiting.map(({ text }) => text),
      this.#unfinished,
    ]
    return { data: parts.join(''), size: { cols, rows } }
  }
}
