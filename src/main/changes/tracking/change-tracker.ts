import { EventEmitter } from 'node:events'
import pLimit from 'p-limit'
import { messageOf } from '../../../shared/errors.ts'
import type { FoundEdit, Snapshot } from '../snapshots/snapshot.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import type { OpenCall } from './calls.ts'
import { type Share, Shares } from './shares.ts'

/** A running turn that can write the folder. */
export interface TrackedTurn {
  readonly owner: string
  /** It has left something running that could write between its calls. */
  hasBackground(): boolean
  /** Hears of each new snapshot, with its own share of what changed since the last. */
  record(root: string, snapshot: Snapshot, share: Share): void
  failed(root: string, cause: string): void
}

interface Checkpoint {
  thorough?: boolean
  include?: string[]
  /** Changes who is at work, exactly at the snapshot. */
  handOver?: () => void
}

/** What waits for the next snapshot. All of it shares one scan, so a scan's cost does not grow with the threads. */
interface Round {
  joining: TrackedTurn[]
  checkpoints: Checkpoint[]
  taken: Promise<Snapshot | null>
}

/**
 * Tells whose changes to one folder are whose. It takes a snapshot whenever a writing call begins or ends, so that
 * between two snapshots the same calls were running throughout. A snapshot of an unchanged folder is free.
 */
export class ChangeTracker extends EventEmitter<{ moved: [Snapshot] }> {
  readonly snapshots: SnapshotRepository
  /** Why the last snapshot could not be taken. */
  failure: string | null = null
  readonly #turns = new Map<TrackedTurn, Shares>()
  readonly #calls = new Set<OpenCall>()
  /** Those with something in the background at any time since the last snapshot. */
  #hadBackground = new Set<TrackedTurn>()
  #last: Snapshot | null = null
  /** The last snapshot before one failed under a turn. What has changed since may be any tracked turn's. */
  #beforeFailure: Snapshot | null = null
  #next: Round | null = null
  readonly #oneAtATime = pLimit(1)

  constructor(snapshots: SnapshotRepository) {
    super()
    this.setMaxListeners(0)
    this.snapshots = snapshots
  }

  /** The last snapshot that was taken, which the files may have left behind since. */
  get latest(): Snapshot | null {
    return this.#last
  }

  /** Null when the folder cannot be captured. Tracked turns are told why. */
  checkpoint(checkpoint: Checkpoint = {}): Promise<Snapshot | null> {
    const round = this.#nextRound()
    round.checkpoints.push(checkpoint)
    return round.taken
  }

  /** The tracked turn hears of the next snapshot, and has a share in what changes after it. */
  join(turn: TrackedTurn): void {
    this.#nextRound().joining.push(turn)
  }

  leave(turn: TrackedTurn): void {
    this.#turns.delete(turn)
    this.#hadBackground.delete(turn)
  }

  #nextRound(): Round {
    const [joining, checkpoints]: [TrackedTurn[], Checkpoint[]] = [[], []]
    return (this.#next ??= { joining, checkpoints, taken: this.#oneAtATime(() => this.#take(joining, checkpoints)) })
  }

  async #take(joining: TrackedTurn[], checkpoints: Checkpoint[]): Promise<Snapshot | null> {
    this.#next = null
    try {
      // What changed before they joined is settled among the others first.
      if (joining.length > 0) await this.#checkpoint({ thorough: true })
      for (const turn of joining) this.#turns.set(turn, new Shares(this.snapshots, turn.owner))
      const include = checkpoints.flatMap((checkpoint) => checkpoint.include ?? [])
      const snapshot = await this.#checkpoint({ thorough: checkpoints.some(({ thorough }) => thorough), include })
      // A turn starts with an exact copy of every large file.
      if (joining.length > 0) await this.#copyLarge(() => true)
      return snapshot
    } finally {
      for (const { handOver } of checkpoints) handOver?.()
    }
  }

  async #checkpoint(options: Omit<Checkpoint, 'handOver'>): Promise<Snapshot | null> {
    const { root } = this.snapshots
    const turns = [...this.#turns.keys()]
    if (turns.length === 0) this.#beforeFailure = null
    const last = this.#last ?? this.#beforeFailure
    // Recorded before the scan: a process can write just behind it and be gone by its end.
    const inBackground = turns.filter((turn) => turn.hasBackground())
    for (const turn of inBackground) this.#hadBackground.add(turn)
    let now: Snapshot
    let edits: FoundEdit[]
    const shares = new Map<TrackedTurn, Share>()
    try {
      now = await this.snapshots.capture({ ...options, owner: turns[0]?.owner ?? null })
      await this.snapshots.keep(now, ...turns.map(({ owner }) => owner))
      edits = last && turns.length > 0 ? await this.snapshots.diff(last, now) : []
      const calls = this.#last ? [...this.#calls] : []
      for (const [turn, own] of this.#turns)
        shares.set(turn, await own.of(edits, calls, !this.#last || this.#hadBackground.has(turn)))
    } catch (error) {
      return this.#fail(error)
    }
    this.#last = now
    this.failure = null

    for (const [turn, share] of shares) turn.record(root, now, share)
    this.#hadBackground = new Set(inBackground)
    if (now.tree !== last?.tree || edits.length > 0) this.emit('moved', now)
    return now
  }

  #fail(error: unknown): null {
    if (this.#turns.size > 0) this.#beforeFailure = this.#last ?? this.#beforeFailure
    this.#last = null
    this.failure = messageOf(error)
    for (const turn of this.#turns.keys()) turn.failed(this.snapshots.root, this.failure)
    return null
  }

  async #copyLarge(wanted: (path: string) => boolean): Promise<void> {
    await this.snapshots.copyLarge(wanted).catch((error: unknown) => this.#fail(error))
  }

  /** Returns the function that ends the call's span. The large files that it is `aimedAt` get an exact copy first. */
  async open(call: OpenCall, aimedAt?: (path: string) => boolean): Promise<() => Promise<unknown>> {
    // A patch's files are captured even if they are ignored, so that it can be undone.
    const include = call.paths && call.owner ? [...call.paths] : []
    await this.checkpoint({ include, handOver: () => this.#calls.add(call) })
    if (aimedAt) await this.#copyLarge(aimedAt)
    return () => this.checkpoint({ include, handOver: () => this.#calls.delete(call) })
  }
}
