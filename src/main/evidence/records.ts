import { mkdir, readFile, writeFile } from 'node:fs/promises'
import path from 'node:path'
import * as z from 'zod'
import { CheckKind, Proof, ReceiptCheck, Side, TestEntry, TestGroup } from '../../shared/evidence.ts'
import { ItemId, RunId, type ThreadId } from '../../shared/ids.ts'
import { FileMode } from '../../shared/review.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { TestResult } from './runners/runner.ts'

/** One run of a check, on the project's files or in a private view. */
export const Run = z.object({
  id: RunId,
  /** Where it is a command in the timeline, which then has its output. */
  itemId: ItemId.nullable(),
  exitCode: z.int().nullable(),
  durationMs: z.number(),
  /** `missing`: its program is not installed. `refused`: it was not allowed to start. */
  ending: z.enum(['finished', 'unfinished', 'timeout', 'missing', 'refused']),
  /** Why it did not finish, or what beside the code may have made it fail. */
  cause: z.string().nullable(),
  /** A runner's results were read, though perhaps there were none. */
  counted: z.boolean(),
  tests: z.array(TestResult),
  /** The end of its output, as plain text. */
  tail: z.string(),
  /** In a view: it opened none of the source files that were put back. */
  unread: z.boolean(),
  /** In a view that is a copy, perhaps at another path. */
  copied: z.boolean(),
})
export type Run = z.infer<typeof Run>

export const Finding = TestEntry.extend({
  group: TestGroup,
  /** The changed files that bear on it. */
  paths: z.array(z.string()),
  /** What is remembered when the user accepts it or marks it as known. */
  mark: z.string(),
})
export type Finding = z.infer<typeof Finding>

export const CheckFindings = z.object({
  check: ReceiptCheck,
  kind: CheckKind,
  refused: z.boolean(),
  /** A failing test keeps the rest of it from running. */
  stopsEarly: z.boolean(),
  /** It passed, and that says something about tests. */
  tested: z.boolean(),
  runs: z.partialRecord(Side, RunId),
  tests: z.array(Finding),
  /** Null once it is compared, and where there is nothing to compare. */
  notCompared: Proof.shape.notCompared,
})
export type CheckFindings = z.infer<typeof CheckFindings>

const State = z.union([z.enum(['absent', 'uncaptured']), z.object({ mode: FileMode, blob: z.string() })])

/** All that the checks of one change showed. A receipt is made from this and the user's marks. */
export const Findings = z.object({
  id: RunId,
  subject: Proof.shape.subject,
  /** The snapshot that they speak of. Null if there is none. */
  tree: z.string().nullable(),
  checks: z.array(CheckFindings),
  /** What keeps the change from being verified, whatever the checks say, as sentences. */
  problems: z.array(z.string()),
  /** Why the runs cannot be tied to one state of the files. */
  unsteady: z.string().nullable(),
  notes: z.array(z.string()),
  /** The change, for the diffs. Null if it is not known. */
  edits: z.array(z.object({ path: z.string(), before: State, after: State })).nullable(),
})
export type Findings = z.infer<typeof Findings>

/** A thread's runs and findings, each in a file. They are cleared with its logs, and then read as null. */
export class CheckRecords {
  readonly #folder: string

  constructor(warrantHome: WarrantHome, threadId: ThreadId) {
    this.#folder = warrantHome.checks(threadId)
  }

  log = (id: RunId): string => path.join(this.#folder, `${id}.log`)
  run = (id: RunId): Promise<Run | null> => this.#read(id, Run)
  findings = (id: RunId): Promise<Findings | null> => this.#read(id, Findings)

  async save(record: Run | Findings): Promise<void> {
    await mkdir(this.#folder, { recursive: true })
    await writeFile(path.join(this.#folder, `${record.id}.json`), JSON.stringify(record), { mode: 0o600 })
  }

  #read<Value>(id: RunId, schema: z.ZodType<Value>): Promise<Value | null> {
    return readFile(path.join(this.#folder, `${id}.json`), 'utf8')
      .then((text) => schema.parse(JSON.parse(text)))
      .catch(() => null)
  }
}
