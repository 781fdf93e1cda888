import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import * as z from 'zod'
import { ThreadId, TurnId } from '../../shared/ids.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { asRefusal, isMissing } from '../system/real-path.ts'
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

/** `left`: the file is no longer as the step left it, so it was not touched again. */
const State = z.enum(['open', 'failed', 'settled', 'left'])

/** A line begins with its state's first letter. That is changed in place, which needs no room on the disk. */
const markOf = (state: Line['state']): string => state.charAt(0)

const LIGHT = 1024 * 1024

export interface Line {
  step: Step
  state: z.infer<typeof State>
  at: number
}

/**
 * One write's folder under WARRANT_HOME: a line for each step, added before the step is taken, and copies of the
 * contents. Nothing is synced, since the system keeps what a process wrote however that process ends.
 */
export class Log {
  readonly folder: string
  /** Where old content goes that could not be put back. It is the user's, so it outlasts the thread. */
  readonly keptIn: string
  readonly about: About
  readonly lines: Line[] = []
  /** All steps were taken, and none will be taken back. */
  isDone = false
  #descriptor: number | undefined
  #size = 0
  #weight = 0

  constructor(warrantHome: WarrantHome, name: string, about: About) {
    this.folder = join(warrantHome.file('journal'), name)
    this.keptIn = join(warrantHome.file('recovered'), name.slice(-12))
    this.about = about
  }

  /** Null if it ended before its first line, or after its last use. */
  static read(warrantHome: WarrantHome, name: string): Log | null {
    const folder = join(warrantHome.file('journal'), name)
    // A line that was cut short was never acted on.
    const [head, ...rest] = textIn(folder).split('\n').slice(0, -1)
    if (!head) return null
    const log = new Log(warrantHome, name, About.parse(JSON.parse(head.slice(1))))
    log.isDone = head.startsWith(markOf('settled'))
    log.#size = Buffer.byteLength(head) + 1
    for (const text of rest) {
      const state = State.parse(State.options.find((each) => text.startsWith(markOf(each))))
      log.lines.push({ step: Step.parse(JSON.parse(text.slice(1))), state, at: log.#size })
      log.#size += Buffer.byteLength(text) + 1
    }
    log.#descriptor = openSync(join(folder, 'log'), 'r+')
    return log
  }

  /** A few small copies are written and removed faster than they could be handed to another thread. */
  get isLight(): boolean {
    return this.#weight < LIGHT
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
    writeSync(this.#open(), markOf(state), line.at)
    line.state = state
  }

  markDone(): void {
    if (this.lines.length > 0) writeSync(this.#open(), markOf('settled'), 0)
    this.isDone = true
  }

  file(name: string): string {
    this.#open()
    return join(this.folder, name)
  }

  async keep(name: string, content: Content): Promise<void> {
    const file = this.file(name)
    this.#weight += Buffer.isBuffer(content) ? Math.max(content.length, LIGHT / 32) : Infinity
    try {
      if (Buffer.isBuffer(content) && this.isLight) writeFileSync(file, content, { mode: 0o600 })
      else await writeFile(file, content, { mode: 0o600 })
    } catch (error) {
      this.#fail(error)
    }
  }

  /** Makes room by deleting the files that no step needs for being taken back. */
  dropSpentCopies(): void {
    if (this.lines.length === 0) return
    const needed = (this.isDone ? [] : this.lines)
      .filter(({ state }) => state === 'open' || state === 'left')
      .flatMap(({ step }) => ['copy' in step && this.file(step.copy), 'spare' in step && step.spare])
    const spent = new Set(readdirSync(this.folder).map((name) => this.file(name)))
    for (const file of [this.file('log'), ...needed]) if (file) spent.delete(file)
    for (const file of spent) rmSync(file, { recursive: true, force: true })
  }

  /** Whether another write that is not done keeps a file of this name. */
  isKeptElsewhere(name: string): boolean {
    const folders = readdirSync(dirname(this.folder)).map((other) => join(dirname(this.folder), other))
    return folders.some(
      (folder) => folder !== this.folder && existsSync(join(folder, name)) && textIn(folder).startsWith(markOf('open')),
    )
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
    const [at, bytes] = [this.#size, Buffer.from(`${markOf('open')}${JSON.stringify(value)}\n`)]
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

function textIn(folder: string): string {
  try {
    return readFileSync(join(folder, 'log'), 'utf8')
  } catch (error) {
    if (isMissing(error)) return ''
    throw error
  }
}

export async function removeLog(folder: string, isLight = false): Promise<void> {
  // The lines first: without them the copies mean nothing.
  rmSync(join(folder, 'log'), { force: true })
  if (isLight) rmSync(folder, { recursive: true, force: true })
  else await rm(folder, { recursive: true, force: true })
}
