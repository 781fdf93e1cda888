import { globSync } from 'node:fs'
import path from 'node:path'
import type { CheckKind } from '../../shared/evidence.ts'
import type { CheckMemory } from '../store/evidence.ts'
import { digestOf } from '../system/digest.ts'
import { stampAt } from '../system/disk.ts'
import type { CheckContext } from './context.ts'
import type { Check } from './plan.ts'
import type { Run } from './records.ts'

type Context = Pick<CheckContext, 'store' | 'threadId' | 'root' | 'records' | 'granted' | 'gate'>

/** Each changes when a package is installed or removed. */
const INSTALLED = [
  'node_modules/{.package-lock.json,.modules.yaml,.yarn-integrity,.yarn-state.yml}',
  '{.venv,venv}/lib/*/site-packages/*.dist-info/RECORD',
]

/** Stands for what a run depends on beside the project's files: its grants, and the packages installed there. */
export function surroundingsOf({ root, granted }: Context, folder = ''): string {
  const installed = [...new Set([root, path.join(root, folder)])].flatMap((cwd) =>
    globSync(INSTALLED, { cwd }).map((file) => `${file} ${stampAt(path.join(cwd, file))}`),
  )
  return digestOf([...new Set(granted())].sort(), installed.sort())
}

/** The runs that need no repeating. `files` names what a run saw: a snapshot, or a view. */
export class KeptRuns {
  readonly #context: Context
  readonly #used = new Set<string>()

  constructor(context: Context) {
    this.#context = context
  }

  get #kept() {
    return this.#context.store.checkMemory.of(this.#context.threadId).kept
  }

  #keyOf({ command, folder }: Check, files: string): string {
    const key = digestOf(command, folder, files, this.#context.gate.mode, surroundingsOf(this.#context, folder))
    this.#used.add(key)
    return key
  }

  async find(check: Check, files: string): Promise<Run | null> {
    const kept = this.#kept[this.#keyOf(check, files)]
    return kept ? this.#context.records.run(kept.runId) : null
  }

  keep(check: Check, files: string, run: Run, inView: boolean): void {
    if (run.ending !== 'finished') return
    const kept = { ...this.#kept, [this.#keyOf(check, files)]: { runId: run.id, kind: check.kind, inView } }
    this.#context.store.checkMemory.update(this.#context.threadId, { kept })
  }

  #retain(stays: (key: string, run: CheckMemory['kept'][string]) => boolean): void {
    const all = Object.entries(this.#kept)
    const kept = all.filter(([key, run]) => stays(key, run))
    if (kept.length < all.length)
      this.#context.store.checkMemory.update(this.#context.threadId, { kept: Object.fromEntries(kept) })
  }

  /** Those of checks of these kinds, or else all. */
  drop(kinds?: CheckKind[]): void {
    this.#retain((_key, { kind }) => kinds !== undefined && !kinds.includes(kind))
  }

  /** A command may have changed what no snapshot holds, such as a build. The runs on the old files stay. */
  dropPresent(): void {
    this.#retain((_key, { inView }) => inView)
  }

  dropUnused(): void {
    this.#retain((key) => this.#used.has(key))
  }
}
