import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, unlinkSync, writeSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import * as z from 'zod'
import { ThreadId, TurnId } from '../../shared/ids.ts'
import { asRefusal } from '../access/real-path.ts'
import type { Home } from '../config/home.ts'
import type { Content } from './contents.ts'

export const About = z.object({
  kind: z.enum(['patch', 'merge', 'undo', 'rewind', 'redo', 'revert', 'restore', 'landing', 'catch-up']),
  threadId: ThreadId,
  /** The turn among whose edits the files count, if any. */
  turnId: TurnId.optional(),
})
export type About = z.infer<typeof About>

const path = z.string()
/** `copy` names a file in the log's folder with what the step puts there, and `spare` is where the old content is. */
const written = { path, copy: z.string(), isLink: z.boolean() }

const Step = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('folder'), path }),
  z.object({ kind: z.literal('create'), ...written }),
  z.object({ kind: z.literal('rewrite'), ...written, spare: path, size: z.int() }),
  z.object({ kind: z.literal('move'), ...written, from: path }),
  z.object({ kind: z.literal('aside'), path, spare: path }),
  z.object({ kind: z.literal('mode'), path, before: z.int(), after: z.int() }),
  /** At the end, the lock becomes `to`. */
  z.object({ kind: z.literal('lock'), ...written, to: path }),
  /** At the end, the folder goes if it is empty. */
  z.object({ kind: z.literal('prune'), path }),
  z.object({ kind: z.literal('decide'), note: z.unknown() }),
])
export type Step = z.infer<typeof Step>

/** A line's first byte. It is changed in place, which needs no room on the disk. */
const MARKS = { open: '.', settled: '-', left: '!' }

export interface Line {
  step: Step
  /** `left`: the file is not as the step left it, so it was not touched again. */
  state: keyof typeof MARKS
  at: number
}

/**
 * One write's folder under WARRANT_HOME: a line for each step, added before the step is taken, and copies of the
 * contents. Nothing is synced, since the system keeps what a process wrote however that process ends.
 */
export class Log {
  readonly folder: string
  /** Where old content goes that could not be put back. */
  readonly keptIn: string
  readonly about: About
  readonly lines: Line[] = []
  #isDone = false
  #descriptor: number | undefined
  #size = 0

  constructor(home: Home, name: string, about: About) {
    this.folder = join(home.file('journal'), name)
    this.keptIn = join(home.thread(about.threadId), 'kept', name.slice(-12))
    this.about = about
  }

  /** Null if it ended before its first line, or after its last use. */
  static read(home: Home, name: string): Log | null {
    const file = join(home.file('journal'), name, 'log')
    // A line that was cut short was never acted on.
    const [head, ...rest] = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []
    if (!head) return null
    const log = new Log(home, name, About.parse(JSON.parse(head.slice(1))))
    log.#isDone = head.startsWith(MARKS.settled)
    log.#size = Buffer.byteLength(head) + 1
    for (const text of rest) {
      const state = text.startsWith(MARKS.open) ? 'open' : text.startsWith(MARKS.left) ? 'left' : 'settled'
      log.lines.push({ step: Step.parse(JSON.parse(text.slice(1))), state, at: log.#size })
      log.#size += Buffer.byteLength(text) + 1
    }
    log.#descriptor = openSync(file, 'r+')
    return log
  }

  /** All steps were taken, and none will be taken back. */
  get isDone(): boolean {
    return this.#isDone
  }

  get decision(): { note: unknown } | undefined {
    const last = this.lines.at(-1)
    return last?.step.kind === 'decide' && last.state === 'open' ? last.step : undefined
  }

  add(step: Step): Line {
    const line: Line = { step, state: 'open', at: this.#append(step) }
    this.lines.push(line)
    return line
  }

  mark(line: Line, state: Line['state']): void {
    writeSync(this.#open(), MARKS[state], line.at)
    line.state = state
  }

  markDone(): void {
    if (this.lines.length > 0) writeSync(this.#open(), MARKS.settled, 0)
    this.#isDone = true
  }

  file(name: string): string {
    this.#open()
    return join(this.folder, name)
  }

  async keep(name: string, content: Content): Promise<void> {
    await writeFile(this.file(name), content, { mode: 0o600 }).catch((error: unknown) => this.#fail(error))
  }

  /** Whether another write keeps a file of this name. */
  isKeptElsewhere(name: string): boolean {
    const folders = readdirSync(dirname(this.folder)).map((other) => join(dirname(this.folder), other))
    return folders.some((folder) => folder !== this.folder && existsSync(join(folder, name)))
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor)
  }

  #open(): number {
    if (this.#descriptor !== undefined) return this.#descriptor
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 })
      this.#descriptor = openSync(join(this.folder, 'log'), 'wx', 0o600)
    } catch (error) {
      this.#fail(error)
    }
    this.#append(this.about)
    return this.#descriptor
  }

  #append(value: About | Step): number {
    const descriptor = this.#open()
    const [at, bytes] = [this.#size, Buffer.from(`${MARKS.open}${JSON.stringify(value)}\n`)]
    try {
      for (let sent = 0; sent < bytes.length;)
        sent += writeSync(descriptor, bytes, sent, bytes.length - sent, at + sent)
    } catch (error) {
      this.#fail(error)
    }
    this.#size += bytes.length
    return at
  }

  #fail(error: unknown): never {
    throw asRefusal(error, `Cannot write the journal in ${dirname(this.folder)}`)
  }
}

export async function removeLog(folder: string): Promise<void> {
  // The lines first: without them the copies mean nothing.
  if (existsSync(join(folder, 'log'))) unlinkSync(join(folder, 'log'))
  await rm(folder, { recursive: true, force: true })
}
