import { spawn } from 'node:child_process'
import { closeSync } from 'node:fs'
import { Socket } from 'node:net'
import { createInterface } from 'node:readline'
import type { Pipes } from './pipes.ts'
import { type Launch, listenTo, type OnOutput, type Process } from './process.ts'
import { bash, CLOSE_INHERITED, program } from './programs.ts'

/**
 * An order is a number and two of Warrant's descriptors. It is answered by two lines under that number: the process's
 * id, and later its exit code.
 */
const SERVE = `${CLOSE_INHERITED}; exec 3>&1
while read -r order input output; do {
  (trap - INT QUIT; exec <"/proc/$PPID/fd/$input" >"/proc/$PPID/fd/$output" || exit
    echo "$order pid $BASHPID" >&3; exec "$@" 3>&-)
  echo "$order code $?"
} & done`

/** What a shell reports for a process that was killed. */
const KILLED = 137

/**
 * Starts one program again and again. Node would fork itself each time, which holds up the engine for a quarter of a
 * step. So a small shell does the forking.
 */
export class Starter {
  readonly #pipes: Pipes
  readonly #child
  readonly #awaited = new Map<string, (value: number | null) => void>()
  #orders = 0
  alive = true

  constructor({ argv, cwd, env }: Launch, pipes: Pipes) {
    const [file = '', ...args] = bash(SERVE, program('setsid'), ...argv)
    this.#pipes = pipes
    this.#child = spawn(file, args, { cwd, env, detached: true, stdio: ['pipe', 'pipe', 'ignore'] })
    const end = (): void => {
      this.alive = false
      for (const answer of this.#awaited.values()) answer(null)
    }
    this.#child.on('error', end).on('close', end)
    this.#child.on('exit', () => (this.alive = false)).stdin.on('error', () => {})
    createInterface(this.#child.stdout).on('line', (line) => {
      const [order, what, value] = line.split(' ')
      this.#awaited.get(`${order} ${what}`)?.(Number(value))
    })
  }

  /** Null if the shell ends first. */
  async #answer(key: string): Promise<number | null> {
    if (!this.alive) return null
    const answered = new Promise<number | null>((resolve) => this.#awaited.set(key, resolve))
    return answered.finally(() => this.#awaited.delete(key))
  }

  /** Null if it could not be started. */
  async start(onOutput: OnOutput): Promise<(Process & { input: Socket }) | null> {
    const [input, output] = [await this.#pipes.take(), await this.#pipes.take()]
    const order = ++this.#orders
    const code = this.#answer(`${order} code`)
    if (this.alive) this.#child.stdin.write(`${order} ${input.read} ${output.write}\n`)
    const pid = await Promise.race([this.#answer(`${order} pid`), code.then(() => null)])
    for (const end of [input.read, output.write, ...(pid ? [] : [input.write, output.read])]) closeSync(end)
    if (!pid) return null
    const exited = code.then((value) => value ?? KILLED)
    const writer = new Socket({ fd: input.write, readable: false, writable: true }).on('error', () => {})
    return { ...listenTo(output.read, { pid, exited }, onOutput), input: writer }
  }

  /** What it has started goes on. */
  dismiss(): void {
    this.alive = false
    this.#child.stdin.end()
  }
}
