import { EventEmitter } from 'node:events'
import { Refusal } from '../../shared/errors.ts'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { tailOf } from '../../shared/text.ts'
import type { Terminal as Listing } from '../../shared/threads.ts'
import { platform } from '../system/platform/current.ts'
import type { Process, Size, OnOutput } from '../system/process.ts'
import type { HeadlessTerminal } from './headless-terminal.ts'

interface About extends Pick<Listing, 'id' | 'kind' | 'title'> {
  threadId: ThreadId
  /** The value that marks its processes. */
  tag: string
  /** For the user's shells. The agent's commands do without, and so start and print no slower. */
  headless?: HeadlessTerminal
}

/** A running shell or command, with the end of what it printed, for whoever comes to watch. */
export class Terminal extends EventEmitter<{ data: [string]; exit: [number]; gone: [] }> {
  readonly id: TerminalId
  readonly threadId: ThreadId
  readonly about: About
  readonly process: Process
  exitCode: number | null = null
  killed = false
  /** Some of its processes were seen alive after it had exited. */
  outlived = false
  ports: number[] = []
  #onOutput: OnOutput | undefined
  /** The end of the output, in the pieces in which it came: joining them would copy it over and over. */
  readonly #pieces: string[] = []
  #chars = 0

  static async start(about: About, start: (onOutput: OnOutput) => Promise<Process>, onOutput?: OnOutput) {
    let early = ''
    let receive = (text: string): void => void (early += text)
    const terminal = new Terminal(about, await start((text) => receive(text)), onOutput)
    receive = (text) => terminal.#receive(text)
    receive(early)
    return terminal
  }

  private constructor(about: About, process: Process, onOutput?: OnOutput) {
    super()
    this.setMaxListeners(0)
    this.id = about.id
    this.threadId = about.threadId
    this.about = about
    this.process = process
    this.#onOutput = onOutput
    // A command is kept until the model has heard of its end, which must not keep the turn that started it.
    this.once('gone', () => (this.#onOutput = undefined))
    about.headless?.connect(process.tty)
    void process.exited.then((exitCode) => this.emit('exit', (this.exitCode = exitCode)))
  }

  #receive(text: string): void {
    if (text === '') return
    this.#pieces.push(text)
    this.#chars += text.length
    // Trimmed only now and then, so that the cost stays in step with the output.
    if (this.#chars > 2 * limits.scrollbackChars) this.#trim()
    this.#onOutput?.(text)
    this.about.headless?.write(text, this.listenerCount('data') > 0)
    this.emit('data', text)
  }

  #trim(): void {
    let kept = 0
    const first = this.#pieces.findLastIndex((piece) => (kept += piece.length) >= limits.scrollbackChars)
    this.#pieces.splice(0, first)
    this.#chars = kept
  }

  get scrollback(): string {
    return tailOf(this.#pieces.join(''), limits.scrollbackChars)
  }

  /** What a window draws first. */
  picture(): { data: string; size?: Size } {
    return this.about.headless?.picture() ?? { data: this.scrollback }
  }

  get listing(): Listing {
    const { id, kind, title } = this.about
    return { id, kind, title, interactive: this.process.tty !== null, ports: this.ports }
  }

  write(data: string): void {
    if (!this.process.tty) throw new Refusal('This command takes no input: it was started without a terminal (tty).')
    this.process.tty.write(data)
  }

  resize(size: Size): void {
    this.about.headless?.resize(size)
    this.process.tty?.resize(size)
  }

  async kill(): Promise<void> {
    this.killed = true
    if (this.about.kind === 'command') return platform.endCommand(this.process.pid, this.about.tag)
    if (this.exitCode === null) await platform.endShell(this.process)
  }
}
