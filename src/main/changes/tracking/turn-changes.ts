import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { Irreversible } from '../../../shared/access.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { TurnId } from '../../../shared/ids.ts'
import type { Journal } from '../../journal/journal.ts'
import type { Journals } from '../../journal/journals.ts'
import { isInside } from '../../system/paths.ts'
import { untilAborted } from '../../system/waiting.ts'
import { RepositoryWatch } from '../repositories/watch.ts'
import { joined } from '../snapshots/replay.ts'
import type { Snapshot } from '../snapshots/snapshot.ts'
import { type Call, explainsGit, namedBy, openCallOf } from './calls.ts'
import type { ChangeTracker, TrackedTurn } from './change-tracker.ts'
import type { ChangeTrackers } from './change-trackers.ts'
import { Protection, type ProtectionOptions, reaches, unkeptIn } from './protection.ts'
import type { Share } from './shares.ts'

/** By folder, the id of its snapshot. A folder that could not be captured is missing. */
export type Trees = Record<string, string>

export interface TurnChangesOptions extends ProtectionOptions {
  trackers: ChangeTrackers
  journals: Journals
  turnId: TurnId
  projectRoot: string
  temporary: string
  /** What the thread may write now. */
  writable: () => string[]
  hasBackground: () => boolean
  signal: AbortSignal
}

/** Follows what one turn changes, in the project and in every other folder that it can write. */
export class TurnChanges implements TrackedTurn {
  readonly owner: TurnId
  readonly projectRoot: string
  /** By folder, why it could not be captured. */
  readonly failures = new Map<string, string>()
  /** What the turn did that no snapshot covers. */
  readonly outside = new Set<string>()
  /** Whether there has been a call that could write. */
  mayHaveWritten = false
  readonly repositories: RepositoryWatch
  readonly protection: Protection
  readonly #options: TurnChangesOptions
  readonly #joined = new Map<ChangeTracker, () => void>()
  readonly #recorded = new Map<string, Snapshot>()
  readonly #closing = new Set<Promise<unknown>>()

  /** Starts the first snapshots, which overlap the model's thinking. */
  constructor(options: TurnChangesOptions) {
    this.#options = options
    this.owner = options.turnId
    this.projectRoot = options.projectRoot
    this.protection = new Protection(options, () => ({
      roots: this.#roots,
      unkept: [...[...this.#joined.keys()].flatMap(unkeptIn), ...this.repositories.unkept],
    }))
    options.store.edits.addOwner(options.turnId, options.threadId)
    this.#trackers()
    this.repositories = new RepositoryWatch({
      snapshots: options.trackers.snapshotRepositories.of(options.projectRoot),
      owner: options.turnId,
      roots: () => this.#roots,
      nested: () =>
        [...this.#joined.keys()].flatMap(({ snapshots }) =>
          snapshots.repositories.map((path) => join(snapshots.root, path)),
        ),
    })
  }

  get #roots(): string[] {
    return [...this.#joined.keys()].map(({ snapshots }) => snapshots.root)
  }

  hasBackground(): boolean {
    return this.#options.hasBackground()
  }

  failed(root: string, cause: string): void {
    this.failures.set(root, cause)
  }

  record(root: string, snapshot: Snapshot, { edits: all, doubted }: Share): void {
    // Where a granted folder holds the project, the project's own tracker speaks for its files.
    const deeper = this.#roots.filter((other) => other !== root && isInside(root, other))
    const edits = all.filter((edit) => !deeper.some((other) => isInside(other, join(root, edit.path))))
    if (edits.length + doubted.length === 0 && this.#recorded.get(root) === snapshot) return
    const { store, turnId } = this.#options
    try {
      store.transaction(() => {
        for (const edit of edits) store.edits.add({ ...edit, owner: turnId, turnId, root })
        for (const edit of doubted) store.edits.doubt(turnId, root, edit)
        store.edits.saveCheckpoint(turnId, root, snapshot)
      })
      this.#recorded.set(root, snapshot)
    } catch (error) {
      this.failed(root, messageOf(error))
    }
  }

  /** Joins the folders that were granted since last time. */
  #trackers(): ChangeTracker[] {
    const { projectRoot, writable, trackers } = this.#options
    for (const root of [projectRoot, ...writable().toSorted((a, b) => a.length - b.length)]) {
      const followed = this.#roots.some((other) => isInside(other, root))
      if (followed || !statSync(root, { throwIfNoEntry: false })?.isDirectory()) continue
      const tracker = trackers.of(root)
      const unwatch = tracker.snapshots.watch(() => {})
      this.#joined.set(tracker, unwatch)
      tracker.join(this)
    }
    return [...this.#joined.keys()]
  }

  /** What no snapshot holds now, and the user has not allowed. */
  async protectedNow(): Promise<Irreversible[]> {
    await Promise.all(this.#trackers().map((tracker) => tracker.checkpoint()))
    return this.protection.paths
  }

  /** The protected paths that a call is about to need. A command that needs others fails, and the model can ask then. */
  #needed(call: Call): Irreversible[] {
    const { paths } = this.protection
    // A patch's files are captured one by one, also inside a folder that is not.
    if ('files' in call) {
      const isLost = (path: string, file: string): boolean =>
        path === file || (this.#roots.includes(path) && isInside(path, file))
      return paths.filter(({ path }) => call.files.some((file) => isLost(path, file)))
    }
    const { writes = [], looks = false, running = false } = call.command ?? {}
    return running ? [] : paths.filter(({ path }) => reaches(writes, path) || (path === this.projectRoot && !looks))
  }

  /** Runs a call that can write. If it would change what cannot be brought back, the user is asked first. */
  async during<Result>(call: Call, work: () => Promise<Result>): Promise<Result> {
    for (;;) {
      const outcome = await this.#between(call, async () => {
        const needed = this.#needed(call)
        return needed.length > 0 ? { needed } : { result: await work() }
      })
      if (!outcome.needed) return outcome.result
      // Outside the snapshots, so that what the user edits while they decide is theirs.
      await this.protection.lift(outcome.needed, { command: 'files' in call ? undefined : call.command?.text })
    }
  }

  /** Runs `work` between two snapshots. */
  async #between<Result>(call: Call, work: () => Promise<Result>): Promise<Result> {
    const { signal, writable } = this.#options
    const folders = writable()
    const trackers = this.#trackers().filter(({ snapshots: { root } }) =>
      folders.some((folder) => isInside(root, folder) || isInside(folder, root)),
    )
    for (const file of 'files' in call ? call.files : [])
      if (!trackers.some(({ snapshots }) => isInside(snapshots.root, file)) && !isInside(this.#options.temporary, file))
        this.outside.add(`patched ${file}`)

    const span: { from?: number; to?: number } = {}
    const ranMs = (): number => (span.to ?? performance.now()) - (span.from ?? performance.now())
    const ended = Promise.withResolvers<void>()
    const opening = trackers.map((tracker) => {
      const { root } = tracker.snapshots
      const isAimedAt = (path: string): boolean =>
        'files' in call ? call.files.includes(join(root, path)) : reaches(namedBy(call.command), join(root, path))
      return tracker.open(openCallOf(call, this.owner, root, ranMs, ended.promise), isAimedAt)
    })
    // After the snapshots, which find the nested repositories. A patch cannot write git's files.
    const inGit =
      'files' in call
        ? null
        : Promise.all(opening).then(() => this.repositories.open({ background: this.hasBackground() }))
    this.mayHaveWritten = true
    try {
      await untilAborted(Promise.all([...opening, inGit]), signal)
      span.from = performance.now()
      return await work()
    } finally {
      span.to = performance.now()
      ended.resolve()
      // Awaited so that what the user edits once the model has its result is never taken for the call's.
      const closing = Promise.all(opening.map(async (opened) => (await opened)()))
      const closed = closing.then(async () => (await inGit)?.(explainsGit(call, ranMs)))
      const settled = closed.catch(() => {}).finally(() => this.#closing.delete(settled))
      this.#closing.add(settled)
      await untilAborted(closed, signal).catch(() => {})
    }
  }

  /** Writes these real paths. The journal outlasts the closing snapshot, so a crash cannot keep them from the edits. */
  writing<Result>(kind: 'patch' | 'merge', files: string[], work: (journal: Journal) => Promise<Result>) {
    const { journals, threadId, turnId } = this.#options
    const known = this.failures.size
    const write = (journal: Journal) => this.during({ files }, () => work(journal))
    return journals.use({ kind, threadId, turnId }, write, () => this.failures.size === known)
  }

  /** The files as they are now. `handOver` is called exactly at each folder's snapshot. */
  async trees(handOver?: (tracker: ChangeTracker) => void): Promise<Trees> {
    await Promise.all(this.#closing)
    const trees = [...this.#joined.keys()].map(async (tracker) => {
      const snapshot = await tracker.checkpoint({ thorough: true, handOver: () => handOver?.(tracker) })
      return snapshot ? [[tracker.snapshots.root, snapshot.tree]] : []
    })
    return Object.fromEntries((await Promise.all(trees)).flat())
  }

  /** Whether its edits leave a file other than it was, or may have. */
  async hasChanged(): Promise<boolean> {
    if (!this.mayHaveWritten && !this.hasBackground()) return false
    await this.trees()
    const own = this.#options.store.edits.ofTurn(this.owner).filter(({ incidental }) => !incidental)
    const byFile = Map.groupBy(own, ({ root, path }) => join(root, path))
    return this.failures.size > 0 || [...byFile.values()].some((edits) => joined(edits).length > 0)
  }

  /** Takes the last snapshots, and stops following. */
  close(): Promise<Trees> {
    return this.trees((tracker) => tracker.leave(this)).finally(() => this.#joined.forEach((unwatch) => unwatch()))
  }
}
