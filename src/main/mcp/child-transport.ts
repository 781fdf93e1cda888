import type { ChildProcess } from 'node:child_process'
import { finished } from 'node:stream/promises'
import { ReadBuffer, serializeMessage, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/client'
import { spawn } from 'cross-spawn'
import { messageOf } from '../../shared/errors.ts'
import { platform } from '../system/platform/current.ts'
import { TAG_VARIABLE } from '../system/platform/table.ts'
import { started } from '../system/process.ts'
import type { Supervisor } from '../system/supervisor.ts'
import { within } from '../system/waiting.ts'
import { MAX_MESSAGE, TOO_LARGE } from './faults.ts'
import type { ServerLog } from './log.ts'
import type { Program } from './program.ts'

/** For a server to leave by itself once its input ends, and for its last output to arrive. */
const PARTING_MS = 200
const WINDOWS = process.platform === 'win32'

const QUOTED_CHARS = 400
const lastLinesOf = (text: string): string =>
  text.length > QUOTED_CHARS ? text.slice(-QUOTED_CHARS).replace(/^.*\n/, '') : text

/** The client's own stdio transport ends only the process that it started. This one ends the whole tree, even after `kill -9`. */
export class ChildTransport implements Transport {
  onclose?: (() => void) | undefined
  onerror?: ((error: Error) => void) | undefined
  onmessage?: Transport['onmessage']
  /** Why it ended, unless it was told to. */
  cause: string | null = null
  readonly program: Program
  readonly #supervisor: Supervisor
  readonly #log: ServerLog
  #child: ChildProcess | undefined
  #end: Promise<() => Promise<void>> | undefined
  #closed: Promise<void> | undefined

  constructor(program: Program, supervisor: Supervisor, log: ServerLog) {
    this.program = program
    this.#supervisor = supervisor
    this.#log = log
  }

  async start(): Promise<void> {
    await (this.#end = this.#spawn())
  }

  async #spawn(): Promise<() => Promise<void>> {
    const { argv, cwd, env, confined } = this.program
    const [file = '', ...args] = confined ? argv : platform.userProgram(argv)
    const tag = confined?.tag ?? `${this.#supervisor.id}-${crypto.randomUUID()}`
    const child = spawn(file, args, {
      cwd,
      env: { ...env, [TAG_VARIABLE]: tag },
      detached: !WINDOWS,
      windowsHide: true,
    })
    this.#child = child
    const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE })
    let printed = ''
    child.stdin?.on('error', () => {})
    child.stdout?.on('data', (bytes: Buffer) => this.#receive(buffer, bytes))
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.#log.write(text)
      printed = (printed + text).slice(-4096)
    })
    const outputs = [child.stdout, child.stderr].filter((stream) => stream !== null)
    const drained = Promise.allSettled(outputs.map((stream) => finished(stream)))

    const { pid, exited } = await started(child)
    const forget = this.#supervisor.adopt(pid, tag)
    void exited.then(async (code) => {
      await within(PARTING_MS, drained)
      if (this.#closed) return
      const last = lastLinesOf(this.#log.redact(printed).trim())
      const exit = `It exited with code ${code}${confined ? ', in the thread’s sandbox' : ''}.`
      this.#fail([exit, this.obstacle(printed, code), last && `It last printed: ${last}`].filter(Boolean).join(' '))
    })
    return async () => {
      child.stdin?.end()
      await within(PARTING_MS, exited)
      await (WINDOWS ? platform.endShell({ pid, exited, tty: null, release() {} }) : platform.endCommand(pid, tag))
      forget()
      for (const stream of outputs) stream.destroy()
    }
  }

  /** What the sandbox had to do with a failure that said this. */
  obstacle(said: string, exitCode = 1): string | null {
    return this.program.confined?.obstacle(this.#log.redact(said), exitCode) ?? null
  }

  #receive(buffer: ReadBuffer, bytes: Buffer): void {
    try {
      buffer.append(bytes)
    } catch {
      return this.#fail(TOO_LARGE)
    }
    for (;;) {
      try {
        const message = buffer.readMessage()
        if (!message) return
        this.onmessage?.(message)
      } catch (error) {
        this.#log.notice(`Its output holds JSON that is not MCP: ${messageOf(error).slice(0, 200)}`)
      }
    }
  }

  #fail(cause: string): void {
    this.cause ??= cause
    void this.close()
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin?.write(serializeMessage(message))
  }

  close(): Promise<void> {
    return (this.#closed ??= Promise.resolve(this.#end)
      .then(
        (end) => end?.(),
        () => {},
      )
      .finally(() => {
        this.program.release()
        this.onclose?.()
      }))
  }
}
