import { Refusal } from '../../shared/errors.ts'
import type { Proof } from '../../shared/evidence.ts'
import type { Snapshot } from '../changes/snapshots/snapshot.ts'
import { blobsOf, type Edit } from '../changes/snapshots/states.ts'
import { threadChange, uncommittedChange } from './change.ts'
import { sortWrites } from './check-writes.ts'
import type { CheckContext } from './context.ts'
import { UNCAPTURED } from './findings.ts'
import { unsettledEdits } from './old-files.ts'
import { type ChangedFile, readChange } from './sides.ts'

export interface Target {
  subject: Proof['subject']
  /** For `uncommitted`: the commit that holds the old files, in place of HEAD. */
  base?: string | undefined
}

/** The files that are being judged: their snapshot, and how they differ from the old ones. */
export class CheckedFiles {
  change: ChangedFile[] = []
  /** Null while the old files are not known. */
  edits: Edit[] | null = null
  /** The thread's files that someone else wrote last. */
  editedSince: ReadonlySet<string> = new Set()
  /** Why the old files are not known. */
  problem: string | null = null
  readonly #context: CheckContext
  readonly #target: Target
  #snapshot: Snapshot | null = null

  constructor(context: CheckContext, target: Target) {
    this.#context = context
    this.#target = target
  }

  get tree(): string | null {
    return this.#snapshot?.tree ?? null
  }

  /** What each changed file held before, or null if it was not there. */
  get old(): Map<string, Buffer | null> {
    return new Map(this.change.filter(({ before }) => before !== 'uncaptured').map(({ path, old }) => [path, old]))
  }

  get #outputs(): Set<string> {
    return new Set(this.#context.store.checkMemory.of(this.#context.threadId).outputs)
  }

  async #look(): Promise<{ now: Snapshot | null; edits: Edit[] }> {
    const { tracker } = this.#context
    const now = await tracker.checkpoint({ thorough: true })
    return { now, edits: this.#snapshot && now ? await tracker.snapshots.diff(this.#snapshot, now) : [] }
  }

  /** Takes the files as they are now, and returns what changed since last time. */
  async update(): Promise<Edit[]> {
    // What a check ran on cannot be learnt afterwards.
    if (this.problem === UNCAPTURED) return []
    const isFirst = this.#snapshot === null
    const { now, edits } = await this.#look()
    this.#snapshot = now
    if (!now) this.problem = UNCAPTURED
    else if (isFirst || edits.length > 0) await this.#readChange(now.tree)
    return edits
  }

  /** Whether the files are still those that were checked, apart from what a check always writes. */
  async areSteady(): Promise<boolean> {
    const { now, edits } = await this.#look()
    const { snapshots, others } = sortWrites(edits, this.#outputs, false)
    if (!now || !this.#snapshot || snapshots.length + others.length > 0) return false
    this.#snapshot = now
    return true
  }

  async #readChange(tree: string): Promise<void> {
    const { store, threadId, turnId, root, tracker, environment } = this.#context
    const { snapshots } = tracker
    try {
      const { change: all, editedSince } =
        this.#target.subject === 'uncommitted'
          ? {
              change: await uncommittedChange(snapshots, environment, this.#target.base),
              editedSince: new Set<string>(),
            }
          : await threadChange(snapshots, unsettledEdits(store, threadId, root), tree)
      this.editedSince = editedSince
      const outputs = this.#outputs
      const edits = all.filter(({ path }) => !outputs.has(path))
      this.change = await readChange(snapshots, edits)
      // The receipt's diffs last as long as the turn's snapshots.
      await snapshots.storeAll([], turnId, blobsOf(edits.flatMap(({ before, after }) => [before, after])))
      this.edits = edits
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      this.problem = `The old files are not known. ${error.message}`
    }
  }
}
