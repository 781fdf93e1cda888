import { Refusal } from '../../shared/errors.ts'
import type { Proof } from '../../shared/evidence.ts'
import { isCache, looksGenerated } from '../changes/snapshots/generated.ts'
import type { Snapshot } from '../changes/snapshots/snapshot.ts'
import type { Edit } from '../changes/snapshots/states.ts'
import { readChange, threadChange, uncommittedChange, type ChangedFile } from './change.ts'
import { isSnapshotFile, isTestFile } from './checks/test-files.ts'
import type { CheckContext } from './context.ts'
import { unsettledEdits } from './old-files.ts'

export const UNCAPTURED = 'The files could not be captured, so no check can be tied to them.'

export interface Target {
  subject: Proof['subject']
  /** For `uncommitted`: the commit that holds the old files, in place of HEAD. */
  base?: string | undefined
}

/**
 * Sorts what changed while the checks ran. No snapshot says who wrote a file, so a check's own writing is told by its
 * kind, and by its happening `again` on a second run. `outputs` are the files that were told so before.
 */
export function sortWrites(edits: Edit[], outputs: ReadonlySet<string>, again: boolean) {
  const isOutput = ({ path, before }: Edit): boolean => {
    if (isCache(path) || outputs.has(path)) return true
    const isNew = before === 'absent' && !isTestFile(path)
    return again ? isNew || looksGenerated(path) : isNew && looksGenerated(path)
  }
  return {
    snapshots: edits.map(({ path }) => path).filter(isSnapshotFile),
    /** The checks may have read these before they changed. */
    others: edits.filter((edit) => !isSnapshotFile(edit.path) && !isOutput(edit)),
  }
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

  get outputs(): Set<string> {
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
    const { snapshots, others } = sortWrites(edits, this.outputs, false)
    if (!now || !this.#snapshot || snapshots.length + others.length > 0) return false
    this.#snapshot = now
    return true
  }

  async #readChange(tree: string): Promise<void> {
    const { store, threadId, turnId, root, tracker, environment } = this.#context
    try {
      const { change, editedSince } = await (this.#target.subject === 'uncommitted'
        ? uncommittedChange(tracker.snapshots, environment, this.#target.base)
        : threadChange(tracker.snapshots, unsettledEdits(store, threadId, root), tree))
      this.editedSince = editedSince
      const { outputs } = this
      const edits = change.filter(({ path }) => !outputs.has(path))
      this.change = await readChange(tracker.snapshots, edits, turnId)
      this.edits = edits
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      this.problem = `The old files are not known. ${error.message}`
    }
  }
}
