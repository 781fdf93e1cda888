import { EventEmitter } from 'node:events'
import pLimit from 'p-limit'
import { messageOf } from '../../../shared/errors.ts'
import type { Shadow } from '../snapshots/shadow.ts'
import type { FoundEdit, Snapshot } from '../snapshots/snapshot.ts'
import { type Share, Shares, type Writer } from './shares.ts'

/** A running turn that can write the folder. */
export interface Claimant {
  readonly keeper: string
  /** It has left something running that could write between its calls. */
  hasBackground(): boolean
  /** Hears of each new snapshot, with its own share of what changed since the last. */
  record(root: string, snapshot: Snapshot, share: Share): void
  failed(root: string, cause: string): void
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
  /** Why the last snapshot could not be taken. */
  failure: string | null = null
  readonly #claimants = new Map<Claimant, Shares>()
  readonly #writers = new Set<Writer>()
  /** Those with something in the background at any time since the last snapshot. */
  #hadBackground = new Set<Claimant>()
  #last: Snapshot | null = null
  /** The last snapshot before one failed under a turn. What has changed since may be any claimant's. */
  #beforeFailure: Snapshot | null = null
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

  /** Null when the folder cannot be captured. Claimants are told why. */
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
    this.#claimants.delete(claimant)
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
      for (const claimant of joining) this.#claimants.set(claimant, new Shares(this.shadow, claimant.keeper))
      const include = cuts.flatMap((cut) => cut.include ?? [])
      const snapshot = await this.#cut({ thorough: cuts.some(({ thorough }) => thorough), include })
      // A turn starts with an exact copy of every large file.
      if (joining.length > 0) await this.#copyLarge(() => true)
      return snapshot
    } finally {
      for (const { handOver } of cuts) handOver?.()
    }
  }

  async #cut(options: Omit<Cut, 'handOver'>): Promise<Snapshot | null> {
    const { root } = this.shadow
    const claimants = [...this.#claimants.keys()]
    if (claimants.length === 0) this.#beforeFailure = null
    const last = this.#last ?? this.#beforeFailure
    // Noted before the scan: a process can write just behind it and be gone by its end.
    const inBackground = claimants.filter((claimant) => claimant.hasBackground())
    for (const claimant of inBackground) this.#hadBackground.add(claimant)
    let now: Snapshot
    let edits: FoundEdit[]
    const shares = new Map<Claimant, Share>()
    try {
      now = await this.shadow.capture({ ...options, keeper: claimants[0]?.keeper ?? null })
      await this.shadow.keep(now, ...claimants.map(({ keeper }) => keeper))
      edits = last && claimants.length > 0 ? await this.shadow.diff(last, now) : []
      const writers = this.#last ? [...this.#writers] : []
      for (const [claimant, own] of this.#claimants)
        shares.set(claimant, await own.of(edits, writers, !this.#last || this.#hadBackground.has(claimant)))
    } catch (error) {
      return this.#fail(error)
    }
    this.#last = now
    this.failure = null

    for (const [claimant, share] of shares) claimant.record(root, now, share)
    this.#hadBackground = new Set(inBackground)
    if (now.tree !== last?.tree || edits.length > 0) this.emit('moved', now)
    return now
  }

  #fail(error: unknown): null {
    if (this.#claimants.size > 0) this.#beforeFailure = this.#last ?? this.#beforeFailure
    this.#last = null
    this.failure = messageOf(error)
    for (const claimant of this.#claimants.keys()) claimant.failed(this.shadow.root, this.failure)
    return null
  }

  async #copyLarge(wanted: (path: string) => boolean): Promise<void> {
    await this.shadow.copyLarge(wanted).catch((error: unknown) => this.#fail(error))
  }

  /** Returns the function that ends the writer's span. The large files that it is `aimedAt` get an exact copy first. */
  async open(writer: Writer, aimedAt?: (path: string) => boolean): Promise<() => Promise<unknown>> {
    // A patch's files are captured even if they are ignored, so that it can be undone.
    const include = writer.paths && writer.keeper ? [...writer.paths] : []
    await this.cut({ include, handOver: () => this.#writers.add(writer) })
    if (aimedAt) await this.#copyLarge(aimedAt)
    return () => this.cut({ include, handOver: () => this.#writers.delete(writer) })
  }
}
