import { hash } from 'node:crypto'
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { limits } from '../../shared/limits.ts'
import type { Step } from '../patch/draft.ts'
import { attempt } from '../system/attempt.ts'
import { digestOf } from '../system/digest.ts'
import { stampAt } from '../system/disk.ts'
import { readRealFile } from '../system/real-path.ts'

/** The lines from `from` to `to`. `ends` says that the file has no more. */
type Range = { from: number; to: number; ends: boolean }

const keyOf = (real: string, bytes: Buffer): string => digestOf(real, hash('sha256', bytes))

/** The contents that a thread's model has read or made in full, and so may replace without losing what it never saw. */
export class KnownFiles {
  /** A digest a line, among the thread's files, so that it outlasts a restart. */
  readonly #record: string
  readonly #ranges = new Map<string, Range[]>()

  constructor(record: string) {
    this.#record = record
  }

  has(real: string, bytes: Buffer): boolean {
    return attempt(() => readFileSync(this.#record).includes(keyOf(real, bytes))) ?? false
  }

  /** If this fails, the model is only asked to read the file again. */
  add(real: string, bytes: Buffer): void {
    attempt(() => {
      mkdirSync(dirname(this.#record), { recursive: true })
      appendFileSync(this.#record, `${keyOf(real, bytes)}\n`)
    })
  }

  /** Parts add up while the file stays as it was. `stamp` is from before the part was read. */
  async addPart(real: string, stamp: string, part: Range): Promise<void> {
    const parts = [...(this.#ranges.get(real + stamp) ?? []), part].sort((a, b) => a.from - b.from)
    this.#ranges.set(real + stamp, parts)
    const reached = parts.reduce((last, { from, to }) => (from <= last + 1 ? Math.max(last, to) : last), 0)
    if (!parts.some(({ to, ends }) => ends && to <= reached)) return
    const bytes = await readRealFile(real, limits.patch).catch(() => null)
    if (bytes && stampAt(real) === stamp) this.add(real, bytes)
  }

  /** The model knows what it wrote, and what its edits made of a file that it knew. */
  follow(steps: Step[]): void {
    for (const step of steps) {
      if (step.kind === 'create') this.add(step.path, step.entry.bytes)
      if (step.kind === 'rewrite' && (step.before.length === 0 || this.has(step.path, step.before)))
        this.add(step.path, step.after)
      if (step.kind === 'move' && step.entry.kind === 'file' && this.has(step.path, step.entry.bytes))
        this.add(step.to, step.entry.bytes)
    }
  }
}
