import { closeSync, constants, openSync, unlinkSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { program } from './programs.ts'
import { runSubprocess } from './subprocess/run.ts'

const BATCH = 16

type Pipe = { read: number; write: number }

/**
 * Real pipes for commands' output. Node gives a child sockets, on which `echo > /dev/stderr` fails, and has no
 * call that makes a pipe; so FIFOs are made in batches, opened and unlinked.
 */
export class Pipes {
  readonly #folder: string
  readonly #spare: Pipe[] = []
  #filling: Promise<void> | undefined

  constructor(folder: string) {
    this.#folder = folder
  }

  async take(): Promise<Pipe> {
    for (;;) {
      const pipe = this.#spare.pop()
      if (pipe) return pipe
      await this.stock()
    }
  }

  /** Has a pipe ready before it is needed. */
  async stock(): Promise<void> {
    if (this.#spare.length === 0) await (this.#filling ??= this.#fill().finally(() => (this.#filling = undefined)))
  }

  async #fill(): Promise<void> {
    const files = Array.from({ length: BATCH }, () => path.join(this.#folder, `pipe-${crypto.randomUUID()}`))
    const argv = [program('mkfifo'), ...files]
    const { code, stderr } = await runSubprocess({ argv, cwd: '/', env: {}, seconds: 60 })
    if (code !== 0) throw new Refusal(`Cannot make a pipe for the command's output: ${stderr.trim()}`)
    for (const file of files) {
      const read = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK)
      this.#spare.push({ read, write: openSync(file, constants.O_WRONLY) })
      unlinkSync(file)
    }
  }

  close(): void {
    for (const pipe of this.#spare.splice(0)) Object.values(pipe).forEach(closeSync)
  }
}
