import { readdir, rm, stat } from 'node:fs/promises'
import path from 'node:path'
import pLimit from 'p-limit'
import { ThreadId } from '../../../shared/ids.ts'
import type { Result, Params } from '../../../shared/methods.ts'
import type { Storage } from '../../../shared/review.ts'
import type { Project, Turn } from '../../../shared/threads.ts'
import { storageCapOf } from '../../changes/snapshots/object-store.ts'
import type { SnapshotRepositories } from '../../changes/snapshots/snapshot-repositories.ts'
import { editConfig } from '../../config/config-file.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import { recordLoss } from '../../evidence/old-files.ts'
import type { SnapshotOwner } from '../../store/edits.ts'
import { copiesBeside } from '../../sandbox/toolchains/copies.ts'
import type { Store } from '../../store/store.ts'
import { sweepLocks } from '../../system/file-lock.ts'
import { removeTree } from '../../system/remove-tree.ts'
import type { Receipts } from '../receipts.ts'
import { bytesOf, type Droppable, overCap } from './storage-cap.ts'

const MB = 1024 * 1024
/** The cap is looked at after a turn, but no more often than this. */
const LOOK_EVERY_MS = 60_000
/** An undo that is being planned has an owner and no edits yet. */
const YOUNG_MS = 10_000

type File = { file: string; bytes: number; at: number }
type Log = File & { threadId: ThreadId }
type Doomed = Droppable<SnapshotOwner, Log>
type Action = Params<'storage/preview'>['action']

async function filesIn(folder: string): Promise<File[]> {
  const files: File[][] = []
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const file = path.join(folder, entry.name)
    const stats = entry.isFile() && (await stat(file).catch(() => null))
    if (stats) files.push([{ file, bytes: stats.size, at: stats.mtimeMs }])
    if (entry.isDirectory()) files.push(await filesIn(file))
  }
  return files.flat()
}

const idsOf = (owners: SnapshotOwner[]): string[] => owners.map(({ id }) => id)

/** Keeps snapshots and logs under their cap, and clears them. A thread that `isBusy` keeps its logs and cache. */
export function createStorage(
  store: Store,
  warrantHome: WarrantHome,
  snapshots: SnapshotRepositories,
  receipts: Receipts,
  isBusy: (threadId: ThreadId) => boolean,
) {
  const oneAtATime = pLimit(1)
  const isIdle = ({ threadId }: Log): boolean => !isBusy(threadId)

  async function allLogs(): Promise<Log[]> {
    const names = await readdir(warrantHome.file('threads')).catch(() => [])
    const logs = names
      .flatMap((name) => ThreadId.safeParse(name).data ?? [])
      .map(async (threadId) => (await filesIn(warrantHome.logs(threadId))).map((log) => ({ ...log, threadId })))
    return (await Promise.all(logs)).flat()
  }

  async function read(): Promise<Storage> {
    const [kept, logs, caches] = await Promise.all([snapshots.bytes(), allLogs(), filesIn(warrantHome.file('caches'))])
    return { snapshots: kept, logs: bytesOf(logs), caches: bytesOf(caches), cap: storageCapOf(warrantHome) }
  }

  const idleOwners = (): SnapshotOwner[] =>
    store.edits
      .idleOwners()
      .filter(({ id }) => !receipts.pending.has(id))
      .filter(({ id, at }) => Date.now() - at > YOUNG_MS || store.turns.find(id) || store.edits.ofOwner(id).length > 0)

  /** The turn that would lose its undo or redo with this owner. */
  function undoableBy({ id }: SnapshotOwner): Turn | null {
    const turn = store.turns.find(id)
    return turn?.undo === 'ready' || turn?.undo === 'undone' ? turn : null
  }

  /** The store forgets first, so that no turn ever offers an undo whose files are gone. */
  async function drop({ owners, logs }: Doomed): Promise<void> {
    await Promise.all(logs.map(({ file }) => rm(file, { force: true })))
    store.transaction(() => {
      for (const owner of owners) {
        const turn = undoableBy(owner)
        if (turn) store.turns.save(owner.threadId, { ...turn, undo: 'gone' })
        recordLoss(store, owner.threadId, owner.id)
        store.edits.removeOwner(owner.id)
        store.feed.thread(owner.threadId, { type: 'changes/outdated' })
      }
    })
    await snapshots.drop(idsOf(owners))
    await sweepLocks(warrantHome.file('locks'))
  }

  async function over(cap: number): Promise<Doomed> {
    const [kept, everyLog] = await Promise.all([snapshots.bytes(), allLogs()])
    const bytes = kept + bytesOf(everyLog)
    if (bytes <= cap) return { owners: [], logs: [] }
    const projectOf = ({ threadId }: { threadId: ThreadId }) => store.threads.find(threadId)?.projectId
    const [ownersOf, logsOf] = [Map.groupBy(idleOwners(), projectOf), Map.groupBy(everyLog, projectOf)]
    const projects = store.projects.all().map(async ({ id }) => {
      const [owners, logs] = [ownersOf.get(id) ?? [], logsOf.get(id) ?? []]
      return {
        bytes: (await snapshots.bytesOf(idsOf(owners))) + bytesOf(logs),
        owners: owners.map((owner) => ({ ...owner, undoes: store.turns.find(owner.id)?.undo !== 'none' })),
        logs: logs.filter(isIdle).toSorted((a, b) => a.at - b.at),
      }
    })
    const freedBy = (owners: (SnapshotOwner & { undoes: boolean })[]) => snapshots.freedBy(idsOf(owners))
    return overCap({ cap, bytes, now: Date.now(), projects: await Promise.all(projects), freedBy })
  }

  async function enforce(): Promise<void> {
    const doomed = await over(storageCapOf(warrantHome))
    if (doomed.owners.length + doomed.logs.length > 0) await drop(doomed)
  }

  async function doomedBy(action: Action): Promise<Doomed> {
    if (action === 'snapshots') return { owners: idleOwners(), logs: [] }
    return action === 'logs' ? { owners: [], logs: (await allLogs()).filter(isIdle) } : over(action * MB)
  }

  /** The threads that would lose something, the latest first. */
  async function preview(action: Action): Promise<Result<'storage/preview'>> {
    const { owners, logs } = await oneAtATime(doomedBy, action)
    const turnsOf = Map.groupBy(owners.filter(undoableBy), ({ threadId }) => threadId)
    const logsOf = Map.groupBy(logs, ({ threadId }) => threadId)
    return [...new Set([...turnsOf.keys(), ...logsOf.keys()])]
      .flatMap((id) => store.threads.find(id) ?? [])
      .toSorted((a, b) => b.updatedAt - a.updatedAt)
      .map(({ id, title, projectId }) => ({
        project: store.projects.get(projectId).name,
        title,
        turns: turnsOf.get(id)?.length ?? 0,
        logs: bytesOf(logsOf.get(id) ?? []),
      }))
  }

  async function setCap(megabytes: number): Promise<Storage> {
    await editConfig(warrantHome, (config) => ({ ...config, storage_limit_mb: megabytes }))
    await oneAtATime(enforce)
    return read()
  }

  async function clearCache({ id }: Project): Promise<void> {
    const threads = [...store.threads.page(id), ...store.threads.active()]
    if (threads.some((thread) => thread.projectId === id && isBusy(thread.id))) return
    await Promise.all([removeTree(warrantHome.cache(id)), removeTree(copiesBeside(warrantHome.cache(id)))])
  }

  async function clear(what: Params<'storage/clear'>['what']): Promise<Storage> {
    if (what === 'caches') await oneAtATime(() => Promise.all(store.projects.all().map(clearCache)))
    else await oneAtATime(async () => drop(await doomedBy(what)))
    return read()
  }

  let lookedAt = -Infinity
  store.feed.on('thread', (_threadId, event) => {
    if (event.type !== 'turn/changed' || !event.turn.receipt || performance.now() - lookedAt < LOOK_EVERY_MS) return
    lookedAt = performance.now()
    oneAtATime(enforce).catch(() => {})
  })

  return { read, preview, setCap, clear, close: () => oneAtATime(() => {}) }
}
