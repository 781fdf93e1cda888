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
export function collectOutput({ seconds, mostOutput = Infinity, signal }: Subprocess, stop: () => void) {
  const pieces: Buffer[] = []
  let room = mostOutput
  let stopped: string | null = null
  function exceed(why: string): void {
    if (stopped) return
    stopped = why
    stop()
  }
  const onAbort = (): void => exceed('was no longer wanted')
  signal?.addEventListener('abort', onAbort)
  const timer = setTimeout(exceed, seconds * 1000, `did not finish in ${seconds} seconds`)
  return {
    take(piece: Buffer): void {
      if ((room -= piece.length) >= 0) pieces.push(piece)
      else exceed('printed too much')
    },
    finish(): Pick<Report, 'stdout' | 'stopped'> {
      clearTimeout(timer)
      signal?.removeEventListener('abort', onAbort)
      return { stdout: Buffer.concat(pieces), stopped }
    },
  }
}
