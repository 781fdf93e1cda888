import { statSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import { isInside } from '../../sandbox/paths.ts'
import { untilAborted } from './until-aborted.ts'
import type { Store } from '../../store/store.ts'
import { headOf } from '../diffs/repository.ts'
import { joined } from '../snapshots/replay.ts'
import type { Snapshot } from '../snapshots/snapshot.ts'
import { relativeTo } from './groups.ts'
import type { Attributed, Claimant, Ledger } from './ledger.ts'
import type { Ledgers } from './ledgers.ts'

/** By folder, the id of its snapshot. A folder that could not be captured is missing. */
export type Trees = Record<string, string>

export interface TurnChangesOptions {
  store: Store
  ledgers: Ledgers
  threadId: ThreadId
  turnId: TurnId
  projectRoot: string
  temporary: string
  /** What the thread may write now. */
  writable: () => string[]
  hasBackground: () => boolean
  signal: AbortSignal
}

/** Follows what one turn changes, in the project and in every other folder that it can write. */
export class TurnChanges implements Claimant {
  readonly keeper: TurnId
  readonly projectRoot: string
  /** By folder, why it could not be captured. */
  readonly failures = new Map<string, string>()
  /** What the turn did that no snapshot covers. */
  readonly outside = new Set<string>()
  /** The repository's head before the first call that could write. Undefined while there has been none. */
  headBefore: ReturnType<typeof headOf> | undefined
  readonly #options: TurnChangesOptions
  readonly #joined = new Map<Ledger, () => void>()
  readonly #recorded = new Map<string, Snapshot>()
  readonly #closing = new Set<Promise<unknown>>()

  /** Starts the first snapshots, which overlap the model's thinking. */
  constructor(options: TurnChangesOptions) {
    this.#options = options
    this.keeper = options.turnId
    this.projectRoot = options.projectRoot
    options.store.edits.addKeeper(options.turnId, options.threadId)
    this.#ledgers()
  }

  hasBackground(): boolean {
    return this.#options.hasBackground()
  }

  failed(root: string, cause: string): void {
    this.failures.set(root, cause)
  }

  record(root: string, snapshot: Snapshot, all: Attributed[]): void {
    // Where a granted folder holds the project, the project's own ledger speaks for its files.
    const deeper = [...this.#joined.keys()]
      .map(({ shadow }) => shadow.root)
      .filter((other) => other !== root && isInside(root, other))
    const edits = all.filter((edit) => !deeper.some((other) => isInside(other, join(root, edit.path))))
    if (edits.length === 0 && this.#recorded.get(root) === snapshot) return
    const { store, turnId } = this.#options
    try {
      store.transaction(() => {
        for (const edit of edits) store.edits.add({ ...edit, keeper: turnId, turnId, root })
        store.edits.saveCheckpoint(turnId, root, snapshot)
      })
      this.#recorded.set(root, snapshot)
    } catch (error) {
      this.failed(root, messageOf(error))
    }
  }

  /** Joins the folders that were granted since last time. */
  #ledgers(): Ledger[] {
    const { projectRoot, writable, ledgers } = this.#options
    for (const root of [projectRoot, ...writable().toSorted((a, b) => a.length - b.length)]) {
      const followed = [...this.#joined.keys()].some(({ shadow }) => isInside(shadow.root, root))
      if (followed || !statSync(root, { throwIfNoEntry: false })?.isDirectory()) continue
      const ledger = ledgers.of(root)
      this.#joined.set(
        ledger,
        ledger.shadow.watch(() => {}),
      )
      ledger.join(this)
    }
    return [...this.#joined.keys()]
  }

  /** Runs a call that can write: a command, or a patch of these real paths. */
  async during<Result>(what: { checks: boolean } | { files: string[] }, work: () => Promise<Result>): Promise<Result> {
    const { signal, projectRoot, writable } = this.#options
    const folders = writable()
    const ledgers = this.#ledgers().filter(({ shadow: { root } }) =>
      folders.some((folder) => isInside(root, folder) || isInside(folder, root)),
    )
    const files = 'files' in what ? what.files : null
    for (const file of files ?? [])
      if (!ledgers.some(({ shadow }) => isInside(shadow.root, file)) && !isInside(this.#options.temporary, file))
        this.outside.add(`patched ${file}`)

    const opening = ledgers.map((ledger) => {
      const { root } = ledger.shadow
      const paths = files && new Set(files.filter((file) => isInside(root, file)).map((file) => relativeTo(root, file)))
      return ledger.open({ claimant: this, paths, checks: 'checks' in what && what.checks })
    })
    try {
      await untilAborted(Promise.all([...opening, (this.headBefore ??= headOf(projectRoot))]), signal)
      return await work()
    } finally {
      // Awaited so that what the user edits once the model has its result is never taken for the call's.
      const closed = this.#track(Promise.all(opening.map(async (opened) => (await opened)())))
      await untilAborted(closed, signal).catch(() => {})
    }
  }

  #track<Value>(work: Promise<Value>): Promise<Value> {
    const settled = work.catch(() => {}).finally(() => this.#closing.delete(settled))
    this.#closing.add(settled)
    return work
  }

  async #cutAll(cuts: [Ledger, (() => void)?][]): Promise<Trees> {
    const trees = cuts.map(async ([ledger, handOver]) => {
      const snapshot = await ledger.cut({ thorough: true, handOver })
      return snapshot ? [[ledger.shadow.root, snapshot.tree]] : []
    })
    return Object.fromEntries((await Promise.all(trees)).flat())
  }

  /** The files as they are now. */
  async trees(): Promise<Trees> {
    await Promise.all(this.#closing)
    return this.#cutAll([...this.#joined.keys()].map((ledger) => [ledger]))
  }

  /** Whether its edits leave a file other than it was, or may have. */
  async hasChanged(): Promise<boolean> {
    if (!this.headBefore && !this.hasBackground()) return false
    await this.trees()
    const byFile = Map.groupBy(this.#options.store.edits.ofTurn(this.keeper), ({ root, path }) => join(root, path))
    return this.failures.size > 0 || [...byFile.values()].some((edits) => joined(edits).length > 0)
  }

  /** Takes the last snapshots, and stops following. */
  async close(): Promise<Trees> {
    await Promise.all(this.#closing)
    try {
      return await this.#cutAll([...this.#joined.keys()].map((ledger) => [ledger, () => ledger.leave(this)]))
    } finally {
      for (const unwatch of this.#joined.values()) unwatch()
    }
  }
}
