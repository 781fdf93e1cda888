import { EventEmitter } from 'node:events'
import { Refusal } from '../../shared/errors.ts'
import type { TerminalId, ThreadId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { tailOf } from '../../shared/reducers.ts'
import type { Terminal as Listing } from '../../shared/threads.ts'
import { platform } from '../system/platform/current.ts'
import type { Process, Size } from '../system/process.ts'
import type { HeadlessTerminal } from './headless-terminal.ts'

export interface TerminalOptions extends Omit<Listing, 'interactive' | 'ports'> {
  threadId: ThreadId
  /** The value that marks its processes. */
  tag: string
  start(onOutput: (text: string) => void): Promise<Process>
  onOutput?: (text: string) => void
  /** For the user's shells. The agent's commands do without, and so start and print no slower. */
  headless?: HeadlessTerminal
}

/** A running shell or command, with the end of what it printed, for whoever comes to watch. */
export class Terminal extends EventEmitter<{ data: [string]; exit: [number]; gone: [] }> {
  readonly id: TerminalId
  readonly threadId: ThreadId
  readonly tag: string
  readonly process: Process
  exitCode: number | null = null
  killed = false
  /** Some of its processes were seen alive after it had exited. */
  outlived = false
  ports: number[] = []
  readonly #kind: Listing['kind']
  readonly #title: string
  readonly #headless: HeadlessTerminal | undefined
  #onOutput: TerminalOptions['onOutput']
  /** The end of the output, in the pieces in which it came: joining them would copy it over and over. */
  readonly #pieces: string[] = []
  #chars = 0

  static async start(options: TerminalOptions): Promise<Terminal> {
    let early = ''
    let receive = (text: string): void => void (early += text)
    const terminal = new Terminal(options, await options.start((text) => receive(text)))
    receive = (text) => terminal.#receive(text)
    receive(early)
    return terminal
  }

  private constructor(options: TerminalOptions, process: Process) {
    super()
    this.setMaxListeners(0)
    this.#kind = options.kind
    this.#title = options.title
    this.#headless = options.headless
    this.#onOutput = options.onOutput
    // A command is kept until the model has heard of its end, which must not keep the turn that started it.
    this.once('gone', () => (this.#onOutput = undefined))
    this.id = options.id
    this.threadId = options.threadId
    this.tag = options.tag
    this.process = process
    options.headless?.connect(process.tty)
    void process.exited.then((exitCode) => this.emit('exit', (this.exitCode = exitCode)))
  }

  #receive(text: string): void {
    if (text === '') return
    this.#pieces.push(text)
    this.#chars += text.length
    // Trimmed only now and then, so that the cost stays in step with the output.
    if (this.#chars > 2 * limits.scrollbackChars) this.#trim()
    this.#onOutput?.(text)
    this.#headless?.write(text, this.listenerCount('data') > 0)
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
    return this.#headless?.picture() ?? { data: this.scrollback }
  }

  get listing(): Listing {
    return {
      id: this.id,
      kind: this.#kind,
      title: this.#title,
      interactive: this.process.tty !== null,
      ports: this.ports,
    }
  }

  write(data: string): void {
    if (!this.process.tty) throw new Refusal('This command takes no input: it was started without a terminal (tty).')
    this.process.tty.write(data)
  }

  resize(size: Size): void {
    this.#headless?.resize(size)
    this.process.tty?.resize(size)
  }

  async kill(): Promise<void> {
    this.killed = true
    if (this.#kind === 'command') return platform.endCommand(this.process.pid, this.tag)
    if (this.exitCode === null) await platform.endShell(this.process)
  }
}
