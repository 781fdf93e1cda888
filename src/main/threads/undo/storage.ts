import { readdir, rm, stat } from 'node:fs/promises'
import path from 'node:path'
import pLimit from 'p-limit'
import { ThreadId, type ProjectId } from '../../../shared/ids.ts'
import { limits } from '../../../shared/limits.ts'
import type { Params, Result } from '../../../shared/methods.ts'
import type { Storage as Sizes } from '../../../shared/review.ts'
import type { ChangeTrackers } from '../../changes/tracking/change-trackers.ts'
import { editConfig, readConfig } from '../../config/config-file.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { recordLoss } from '../../evidence/old-files.ts'
import type { SnapshotOwner } from '../../store/edits.ts'
import type { Store } from '../../store/store.ts'
import { sweepLocks } from '../../system/file-lock.ts'
import { removeTree } from '../../system/remove-tree.ts'
import type { Feed } from '../feed.ts'
import type { Receipts } from '../receipts.ts'
import { bytesOf, overCap, type Droppable } from './storage-cap.ts'

const MB = 1024 * 1024
/** The cap is looked at after a turn, but no more often than this. */
const LOOK_EVERY_MS = 60_000
/** An undo that is being planned has an owner and no edits yet. */
const YOUNG_MS = 10_000

interface File {
  file: string
  bytes: number
  at: number
}

async function filesIn(folder: string): Promise<File[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
  const files: File[][] = []
  for (const entry of entries) {
    const file = path.join(folder, entry.name)
    const stats = entry.isFile() ? await stat(file).catch(() => null) : null
    files.push(
      entry.isDirectory() ? await filesIn(file) : stats ? [{ file, bytes: stats.size, at: stats.mtimeMs }] : [],
    )
  }
  return files.flat()
}

type Log = File & { threadId: ThreadId }
type Doomed = Droppable<SnapshotOwner, Log>

const idsOf = (owners: SnapshotOwner[]): string[] => owners.map(({ id }) => id)

interface Needs {
  store: Store
  feed: Feed
  warrantHome: WarrantHome
  trackers: ChangeTrackers
  receipts: Receipts
  /** A busy thread has a turn or a command running, whose files stay. */
  isBusy: (threadId: ThreadId) => boolean
}

/** Keeps snapshots and logs under their cap, and clears them. */
export class Storage {
  readonly #needs: Needs
  #lookedAt = -Infinity
  readonly #inTurn = pLimit(1)

  constructor(needs: Needs) {
    this.#needs = needs
  }

  get #cap(): number {
    return (readConfig(this.#needs.warrantHome).storage_limit_mb ?? limits.storageMb) * MB
  }

  async #logs(): Promise<Log[]> {
    const { warrantHome } = this.#needs
    const threads = (await readdir(warrantHome.file('threads')).catch(() => [])).flatMap(
      (name) => ThreadId.safeParse(name).data ?? [],
    )
    const logs = threads.map(async (threadId) =>
      (await filesIn(warrantHome.logs(threadId))).map((log) => ({ ...log, threadId })),
    )
    return (await Promise.all(logs)).flat()
  }

  async read(): Promise<Sizes> {
    const { trackers, warrantHome } = this.#needs
    const [snapshots, logs, caches] = await Promise.all([
      trackers.snapshotRepositories.bytes(),
      this.#logs(),
      filesIn(warrantHome.file('caches')),
    ])
    return { snapshots, logs: bytesOf(logs), caches: bytesOf(caches), cap: this.#cap }
  }

  #idleOwners(): SnapshotOwner[] {
    const { store, receipts } = this.#needs
    return store.edits
      .idleOwners()
      .filter(({ id }) => ![...receipts.pending.keys()].some((turnId) => turnId === id))
      .filter(({ id, at }) => Date.now() - at > YOUNG_MS || store.turns.find(id) || store.edits.ofOwner(id).length > 0)
  }

  /** The store forgets first, so that no turn ever offers an undo whose files are gone. */
  async #drop({ owners, logs }: Doomed): Promise<void> {
    const { store, feed, trackers, warrantHome } = this.#needs
    await Promise.all(logs.map(({ file }) => rm(file, { force: true })))
    store.transaction(() => {
      for (const { id, threadId } of owners) {
        const turn = store.turns.find(id)
        if (turn?.undo === 'ready' || turn?.undo === 'undone')
          this.#needs.feed.saveTurn(threadId, { ...turn, undo: 'gone' })
        recordLoss(store, threadId, id)
        store.edits.removeOwner(id)
        feed.thread(threadId, { type: 'changes/outdated' })
      }
    })
    await trackers.snapshotRepositories.drop(idsOf(owners))
    await sweepLocks(warrantHome.file('locks'))
  }

  #projectOf = ({ threadId }: { threadId: ThreadId }): ProjectId | undefined =>
    this.#needs.store.threads.find(threadId)?.projectId

  #idle = ({ threadId }: Log): boolean => !this.#needs.isBusy(threadId)

  async #over(cap: number): Promise<Doomed> {
    const { store, trackers } = this.#needs
    const [snapshots, allLogs] = await Promise.all([trackers.snapshotRepositories.bytes(), this.#logs()])
    const bytes = snapshots + bytesOf(allLogs)
    if (bytes <= cap) return { owners: [], logs: [] }
    const ownersOf = Map.groupBy(this.#idleOwners(), this.#projectOf)
    const logsOf = Map.groupBy(allLogs, this.#projectOf)
    const projects = store.projects.all().map(async ({ id }) => {
      const [owners, logs] = [ownersOf.get(id) ?? [], logsOf.get(id) ?? []]
      return {
        bytes: (await trackers.snapshotRepositories.bytesOf(idsOf(owners))) + bytesOf(logs),
        owners: owners.map((owner) => ({ ...owner, undoes: store.turns.find(owner.id)?.undo !== 'none' })),
        logs: logs.filter(this.#idle).toSorted((a, b) => a.at - b.at),
      }
    })
    const freedBy = (owners: SnapshotOwner[]) => trackers.snapshotRepositories.freedBy(idsOf(owners))
    return overCap<SnapshotOwner & { undoes: boolean }, Log>({
      cap,
      bytes,
      now: Date.now(),
      projects: await Promise.all(projects),
      freedBy,
    })
  }

  async #enforce(): Promise<void> {
    const doomed = await this.#over(this.#cap)
    if (doomed.owners.length + doomed.logs.length > 0) await this.#drop(doomed)
  }

  async #doomedBy(action: Params<'storage/preview'>['action']): Promise<Doomed> {
    if (typeof action === 'number') return this.#over(action * MB)
    return {
      owners: action === 'snapshots' ? this.#idleOwners() : [],
      logs: action === 'logs' ? (await this.#logs()).filter(this.#idle) : [],
    }
  }

  /** The threads that would lose something, the latest first. */
  async preview(action: Params<'storage/preview'>['action']): Promise<Result<'storage/preview'>> {
    const { threads, turns, projects } = this.#needs.store
    const { owners, logs } = await this.#inTurn(() => this.#doomedBy(action))
    const undoable = owners.filter(({ id }) => ['ready', 'undone'].includes(turns.find(id)?.undo ?? ''))
    const turnsOf = Map.groupBy(undoable, ({ threadId }) => threadId)
    const logsOf = Map.groupBy(logs, ({ threadId }) => threadId)
    return [...new Set([...turnsOf.keys(), ...logsOf.keys()])]
      .flatMap((id) => threads.find(id) ?? [])
      .toSorted((a, b) => b.updatedAt - a.updatedAt)
      .map(({ id, title, projectId }) => ({
        project: projects.get(projectId).name,
        title,
        turns: turnsOf.get(id)?.length ?? 0,
        logs: bytesOf(logsOf.get(id) ?? []),
      }))
  }

  afterTurn(): void {
    if (performance.now() - this.#lookedAt < LOOK_EVERY_MS) return
    this.#lookedAt = performance.now()
    this.#inTurn(() => this.#enforce()).catch(() => {})
  }

  async setCap(megabytes: number): Promise<Sizes> {
    await editConfig(this.#needs.warrantHome, (config) => ({ ...config, storage_limit_mb: megabytes }))
    await this.#inTurn(() => this.#enforce())
    return this.read()
  }

  async clear(what: 'snapshots' | 'logs' | 'caches'): Promise<Sizes> {
    await this.#inTurn(async () => {
      if (what === 'caches') await Promise.all(this.#idleCaches().map(removeTree))
      else await this.#drop(await this.#doomedBy(what))
    })
    return this.read()
  }

  #idleCaches(): string[] {
    const { store, warrantHome } = this.#needs
    const idle = store.projects
      .all()
      .filter(
        ({ id }) =>
          ![...store.threads.page(id), ...store.threads.active()].some(
            (thread) => thread.projectId === id && this.#needs.isBusy(thread.id),
          ),
      )
    return idle.map(({ id }) => warrantHome.cache(id))
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {})
  }
}
