import type { Environment } from '../environment.ts'

/** A short run of a program that Warrant needs for itself, outside any sandbox. */
export interface Subprocess {
  argv: string[]
  cwd: string
  env: Environment
  input?: Buffer | string | undefined
  seconds: number
  /** In bytes. */
  mostOutput?: number
  /** Stops it. */
  signal?: AbortSignal | undefined
}

export interface Report {
  /** Null when it was stopped, or ended without one. */
  code: number | null
  stdout: Buffer
  /** The end of it. */
  stderr: string
  /** Why Warrant stopped it, to follow the program's name. */
  stopped: string | null
}

export const QUOTED_CHARS = 8000

/** Collects a subprocess's output, and calls `stop` once when the subprocess passes one of its limits. */
export class Limits {
  stopped: string | null = null
  readonly #pieces: Buffer[] = []
  readonly #timer: NodeJS.Timeout
  readonly #stop: () => void
  readonly #signal: AbortSignal | undefined
  readonly #onAbort = (): void => this.#exceed('was no longer wanted')
  #room: number

  constructor({ seconds, mostOutput = Infinity, signal }: Subprocess, stop: () => void) {
    this.#room = mostOutput
    this.#stop = stop
    this.#signal = signal
    signal?.addEventListener('abort', this.#onAbort)
    this.#timer = setTimeout(() => this.#exceed(`did not finish in ${seconds} seconds`), seconds * 1000)
  }

  #exceed(why: string): void {
    if (this.stopped) return
    this.stopped = why
    this.#stop()
  }

  take(piece: Buffer): void {
    if ((this.#room -= piece.length) >= 0) this.#pieces.push(piece)
    else this.#exceed('printed too much')
  }

  finish(): Buffer {
    clearTimeout(this.#timer)
    this.#signal?.removeEventListener('abort', this.#onAbort)
    return Buffer.concat(this.#pieces)
  }
}
