import { type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { readSync } from 'node:fs'
import { Socket } from 'node:net'
import { constants } from 'node:os'
import { StringDecoder } from 'node:string_decoder'
import { codeOf } from '../../shared/errors.ts'
import type { Environment } from './environment.ts'
import { signal } from './kill-tree.ts'

export interface Launch {
  argv: string[]
  cwd: string
  env: Environment
  tty: boolean
}

export type Size = { cols: number; rows: number }

/** A child that leads its own session, where the system has them. */
export interface Process {
  readonly pid: number
  /** Settles with a shell's exit code, after all that the process itself printed has been passed on. */
  readonly exited: Promise<number>
  /** Null without a pseudo-terminal. */
  readonly tty: { write(data: string): void; resize(size: Size): void; pause(): void; resume(): void } | null
  /** Stops listening to whatever the process left behind. */
  release(): void
}

export const COMMAND_TTY_SIZE: Size = { cols: 120, rows: 30 }

export type OnOutput = (text: string) => void

/** No pipe holds more, so a chatty background child cannot keep a drain going. */
const PIPE_CAPACITY = 1024 * 1024

export async function startInTerminal({ argv, cwd, env }: Launch, size: Size, onOutput: OnOutput): Promise<Process> {
  const [file = '', ...args] = argv
  const pty = (await import('node-pty')).spawn(file, args, { name: 'xterm-256color', cwd, env: { ...env }, ...size })
  const listening = pty.onData(onOutput)
  let open = true
  return {
    pid: pty.pid,
    exited: new Promise((resolve) => {
      pty.onExit((exit) => {
        open = false
        resolve(exit.signal ? 128 + exit.signal : exit.exitCode)
      })
    }),
    tty: {
      write(data) {
        if (open) pty.write(data)
      },
      resize({ cols, rows }) {
        if (open) pty.resize(cols, rows)
      },
      pause() {
        // Shortly after the exit, node-pty drops what is still unread.
        if (signal(pty.pid, 0)) pty.pause()
      },
      resume: () => pty.resume(),
    },
    release: () => listening.dispose(),
  }
}

export async function started(child: ChildProcess): Promise<Pick<Process, 'pid' | 'exited'>> {
  const exited = new Promise<number>((resolve) => {
    child.once('exit', (code, killer) => resolve(killer ? 128 + constants.signals[killer] : (code ?? 1)))
  })
  await once(child, 'spawn')
  if (child.pid === undefined) throw new Error('the process has no id')
  return { pid: child.pid, exited }
}

/** Makes a process of a child whose output goes to the pipe with this reading end. */
export function listenTo(pipe: number, { pid, exited }: Pick<Process, 'pid' | 'exited'>, onOutput: OnOutput): Process {
  const decoder = new StringDecoder()
  const pass = (bytes: Buffer): void => onOutput(decoder.write(bytes))
  const buffer = Buffer.allocUnsafe(64 * 1024)
  // Left to itself, Node reads a full pipe 32 times over before anything else gets a turn.
  function readOnce(count: number): boolean {
    pass(buffer.subarray(0, count))
    // A flood gets some 60 MB a second, which leaves the processor to the window.
    if (count === buffer.length) setTimeout(() => reader.resume(), 1)
    else setImmediate(() => reader.resume())
    return false
  }
  const onread = { buffer, callback: readOnce }
  const reader = new Socket({ fd: pipe, readable: true, writable: false, onread }).on('error', () => {})

  // A background child may hold the pipe open for ever, so the end of the output is what is there at the exit.
  function drain(): void {
    try {
      for (let total = 0; total < PIPE_CAPACITY && !reader.destroyed;) {
        const count = readSync(pipe, buffer)
        if (count === 0) return
        pass(buffer.subarray(0, count))
        total += count
      }
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error
    }
  }

  return { pid, exited: exited.finally(drain), tty: null, release: () => void reader.destroy() }
}
