import { EventEmitter } from 'node:events'
import pLimit from 'p-limit'
import { messageOf } from '../../../shared/errors.ts'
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
  /** The command that it runs or waits for. */
  session: number | null
}

/** Who else was at work when a check saw an edit: nobody but its own call, no call at all, another command, or a patch of that file. */
export type Company = 'own-call' | 'none' | 'command' | 'patch'

/** A running check, which needs to know of every edit, and says which ones it cannot have made itself. */
export interface Observer {
  session: number
  disowns(edit: Edit, company: Company): boolean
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
  readonly observers = new Set<Observer>()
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
    const busy = this.writers.size > 0 || this.observers.size > 0 || this.#hadBackground.size > 0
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

    const disowned = new Set(
      [...this.observers].flatMap((observer) => edits.filter((edit) => this.#disownedBy(observer, edit))),
    )
    for (const claimant of claimants)
      claimant.record(
        root,
        now,
        edits.flatMap((edit) => this.#shareOf(claimant, edit, disowned.has(edit))),
      )
    this.#hadBackground = new Set(inBackground)
    if (now.tree !== last?.tree || edits.length > 0) this.emit('moved', now)
    return now
  }

  /** True when the check was the only call at work, and the edit is not like a check's. */
  #disownedBy(observer: Observer, edit: Edit): boolean {
    const others = [...this.writers].filter(
      ({ session, paths }) => session !== observer.session && (!paths || paths.has(edit.path)),
    )
    const alone = [...this.writers].some(({ session }) => session === observer.session) ? 'own-call' : 'none'
    const company = others.some(({ paths }) => paths) ? 'patch' : others.length > 0 ? 'command' : alone
    return observer.disowns(edit, company) && company === 'own-call'
  }

  #shareOf(claimant: Claimant, edit: Edit, disowned: boolean): Attributed[] {
    const writers = [...this.writers]
    const naming = writers.filter(({ paths }) => paths?.has(edit.path))
    const suspects = new Set(
      (naming.length > 0 ? naming : writers.filter(({ paths }) => !paths)).map((writer) => writer.claimant),
    )
    if (suspects.size === 0) return this.#hadBackground.has(claimant) ? [{ ...edit, certain: false }] : []
    return suspects.has(claimant) ? [{ ...edit, certain: suspects.size === 1 && !disowned }] : []
  }

  /** Returns the function that ends the writer's span. */
  async open(writer: Writer): Promise<() => Promise<unknown>> {
    // A patch's files are captured even if they are ignored, so that it can be undone.
    const include = writer.paths && writer.claimant ? [...writer.paths] : []
    await this.cut({ include, handOver: () => this.writers.add(writer) })
    return () => this.cut({ include, handOver: () => this.writers.delete(writer) })
  }
}
