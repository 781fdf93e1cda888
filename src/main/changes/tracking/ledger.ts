import { EventEmitter } from 'node:events'
import pLimit from 'p-limit'
import { messageOf } from '../../../shared/errors.ts'
import { looksGenerated } from '../snapshots/generated.ts'
import type { Shadow } from '../snapshots/shadow.ts'
import type { Snapshot } from '../snapshots/snapshot.ts'
import type { Edit } from '../snapshots/states.ts'

export type Attributed = Edit & { certain: boolean }

/** A running turn that can write the folder. */
export interface Claimant {
  readonly keeper: string
  /** It has left something running that could write between its calls. */
  hasBackground(): boolean
  /** Hears of each new snapshot, with its own share of what changed since the last. */
  record(root: string, snapshot: Snapshot, edits: Attributed[]): void
  failed(root: string, cause: string): void
}

/** A call in progress that can write. */
export interface Writer {
  /** Null when Warrant writes for the user, as in an undo. */
  claimant: Claimant | null
  /** The files, where they are known. A command could write any. */
  paths: ReadonlySet<string> | null
  /** It only runs checks, which seldom write anything but generated files: any other edit may well be the user's. */
  checks: boolean
}

interface Cut {
  thorough?: boolean
  include?: string[]
  /** Changes who is at work, exactly at the snapshot. */
  handOver?: () => void
}

/** What waits for the next snapshot. All of it shares one scan, so a scan's cost does not grow with the threads. */
interface Round {
  joining: Claimant[]
  cuts: Cut[]
  taken: Promise<Snapshot | null>
}

/**
 * Tells whose changes to one folder are whose. It takes a snapshot whenever a writing call begins or ends, so that
 * between two snapshots the same calls were running throughout. A snapshot of an unchanged folder is free.
 */
export class Ledger extends EventEmitter<{ moved: [Snapshot] }> {
  readonly shadow: Shadow
  readonly claimants = new Set<Claimant>()
  readonly writers = new Set<Writer>()
  /** Those with something in the background at any time since the last snapshot. */
  #hadBackground = new Set<Claimant>()
  #last: Snapshot | null = null
  #next: Round | null = null
  readonly #inTurn = pLimit(1)

  constructor(shadow: Shadow) {
    super()
    this.setMaxListeners(0)
    this.shadow = shadow
  }

  /** The last snapshot that was taken, which the files may have left behind since. */
  get latest(): Snapshot | null {
    return this.#last
  }

  /** Null when the folder cannot be captured. Claimants are told why, and work goes on without. */
  cut(cut: Cut = {}): Promise<Snapshot | null> {
    const round = this.#nextRound()
    round.cuts.push(cut)
    return round.taken
  }

  /** The claimant hears of the next snapshot, and has a share in what changes after it. */
  join(claimant: Claimant): void {
    this.#nextRound().joining.push(claimant)
  }

  leave(claimant: Claimant): void {
    this.claimants.delete(claimant)
    this.#hadBackground.delete(claimant)
  }

  #nextRound(): Round {
    const [joining, cuts]: [Claimant[], Cut[]] = [[], []]
    return (this.#next ??= { joining, cuts, taken: this.#inTurn(() => this.#take(joining, cuts)) })
  }

  async #take(joining: Claimant[], cuts: Cut[]): Promise<Snapshot | null> {
    this.#next = null
    try {
      // What changed before they joined is settled among the others first.
      if (joining.length > 0) await this.#cut({ thorough: true })
      for (const claimant of joining) this.claimants.add(claimant)
      const include = cuts.flatMap((cut) => cut.include ?? [])
      return await this.#cut({ thorough: cuts.some(({ thorough }) => thorough), include })
    } finally {
      for (const { handOver } of cuts) handOver?.()
    }
  }

  async #cut(options: Omit<Cut, 'handOver'>): Promise<Snapshot | null> {
    const { root } = this.shadow
    const last = this.#last
    const claimants = [...this.claimants]
    // Noted before the scan: a process can write just behind it and be gone by its end.
    const inBackground = claimants.filter((claimant) => claimant.hasBackground())
    for (const claimant of inBackground) this.#hadBackground.add(claimant)
    const busy = this.writers.size > 0 || this.#hadBackground.size > 0
    let now: Snapshot
    let edits: Edit[]
    try {
      now = await this.shadow.capture({ ...options, keeper: null })
      await this.shadow.keep(now, ...claimants.map(({ keeper }) => keeper))
      edits = last && busy && claimants.length > 0 ? await this.shadow.diff(last, now) : []
    } catch (error) {
      this.#last = null
      for (const claimant of claimants) claimant.failed(root, messageOf(error))
      return null
    }
    this.#last = now

    for (const claimant of claimants)
      claimant.record(
        root,
        now,
        edits.flatMap((edit) => this.#shareOf(claimant, edit)),
      )
    this.#hadBackground = new Set(inBackground)
    if (now.tree !== last?.tree || edits.length > 0) this.emit('moved', now)
    return now
  }

  #shareOf(claimant: Claimant, edit: Edit): Attributed[] {
    const writers = [...this.writers]
    const naming = writers.filter(({ paths }) => paths?.has(edit.path))
    const suspects = naming.length > 0 ? naming : writers.filter(({ paths }) => !paths)
    if (suspects.length === 0) return this.#hadBackground.has(claimant) ? [{ ...edit, certain: false }] : []
    const own = suspects.filter((writer) => writer.claimant === claimant)
    const likely = own.some(({ checks }) => !checks) || looksGenerated(edit.path)
    return own.length > 0 ? [{ ...edit, certain: own.length === suspects.length && likely }] : []
  }

  /** Returns the function that ends the writer's span. */
  async open(writer: Writer): Promise<() => Promise<unknown>> {
    // A patch's files are captured even if they are ignored, so that it can be undone.
    const include = writer.paths && writer.claimant ? [...writer.paths] : []
    await this.cut({ include, handOver: () => this.writers.add(writer) })
    return () => this.cut({ include, handOver: () => this.writers.delete(writer) })
  }
}
