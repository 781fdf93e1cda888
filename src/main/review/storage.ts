import { readdir, rm, stat } from 'node:fs/promises'
import path from 'node:path'
import pLimit from 'p-limit'
import { ThreadId } from '../../shared/ids.ts'
import type { Storage as Sizes } from '../../shared/review.ts'
import { editConfig, readConfig } from '../config/config-file.ts'
import { noteLoss } from '../evidence/old-files.ts'
import { removeTree } from '../sandbox/remove-tree.ts'
import type { Keeper } from '../store/edits.ts'
import { sweepLocks } from '../store/file-lock.ts'
import type { Services } from '../threads/services.ts'
import { saveTurn } from '../threads/settling.ts'

const MB = 1024 * 1024
const DEFAULT_CAP_MB = 2048
/** The cap is looked at after a turn, but no more often than this. */
const LOOK_EVERY_MS = 60_000
/** An undo that is being planned has a keeper and no edits yet. */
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

const total = (files: File[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0)

/** Keeps snapshots and logs under their cap, oldest first. */
export class Storage {
  readonly #services: Services
  readonly #isBusy: (threadId: ThreadId) => boolean
  #lookedAt = -Infinity
  readonly #inTurn = pLimit(1)

  /** A busy thread has a turn or a command running, whose files stay. */
  constructor(services: Services, isBusy: (threadId: ThreadId) => boolean) {
    this.#services = services
    this.#isBusy = isBusy
  }

  get #cap(): number {
    return (readConfig(this.#services.sandbox.home).storage_limit_mb ?? DEFAULT_CAP_MB) * MB
  }

  async #logs(): Promise<(File & { threadId: ThreadId })[]> {
    const { home } = this.#services.sandbox
    const threads = (await readdir(home.file('threads')).catch(() => [])).flatMap(
      (name) => ThreadId.safeParse(name).data ?? [],
    )
    const logs = threads.map(async (threadId) =>
      (await filesIn(home.logs(threadId))).map((log) => ({ ...log, threadId })),
    )
    return (await Promise.all(logs)).flat()
  }

  async read(): Promise<Sizes> {
    const { ledgers, sandbox } = this.#services
    const [snapshots, logs, caches] = await Promise.all([
      ledgers.shadows.bytes(),
      this.#logs(),
      filesIn(sandbox.home.file('caches')),
    ])
    return { snapshots, logs: total(logs), caches: total(caches), cap: this.#cap }
  }

  #idleKeepers(): Keeper[] {
    const { store, settling } = this.#services
    return store.edits
      .idleKeepers()
      .filter(({ id }) => ![...settling.keys()].some((turnId) => turnId === id))
      .filter(({ id, at }) => Date.now() - at > YOUNG_MS || store.turns.find(id) || store.edits.ofKeeper(id).length > 0)
  }

  /** The store forgets first, so that no turn ever offers an undo whose files are gone. */
  async #drop(keepers: Keeper[]): Promise<void> {
    const { store, feed, ledgers, sandbox } = this.#services
    store.transaction(() => {
      for (const { id, threadId } of keepers) {
        const turn = store.turns.find(id)
        if (turn?.undo === 'ready' || turn?.undo === 'undone')
          saveTurn(this.#services, threadId, { ...turn, undo: 'gone' })
        noteLoss(store, threadId, id)
        store.edits.removeKeeper(id)
        feed.thread(threadId, { type: 'changes/stirred' })
      }
    })
    await ledgers.shadows.drop(keepers.map(({ id }) => id))
    await sweepLocks(sandbox.home.file('locks'))
  }

  async #enforce(): Promise<void> {
    const cap = this.#cap
    for (;;) {
      const [snapshots, logs] = await Promise.all([this.#services.ledgers.shadows.bytes(), this.#logs()])
      if (snapshots + total(logs) <= cap) return
      // The newest stays: a project that is larger than the cap can still undo its last turn.
      const candidates = [
        ...this.#idleKeepers().slice(0, -1),
        ...logs.filter(({ threadId }) => !this.#isBusy(threadId)),
      ].toSorted((a, b) => a.at - b.at)
      // Snapshots share their files, so what dropping some frees shows only afterwards.
      const oldest = candidates.slice(0, Math.ceil(candidates.length / 8))
      await Promise.all(oldest.flatMap((each) => ('file' in each ? [rm(each.file, { force: true })] : [])))
      await this.#drop(oldest.filter((each): each is Keeper => !('file' in each)))
      if (oldest.length === 0) return
    }
  }

  afterTurn(): void {
    if (performance.now() - this.#lookedAt < LOOK_EVERY_MS) return
    this.#lookedAt = performance.now()
    this.#inTurn(() => this.#enforce()).catch(() => {})
  }

  async setCap(megabytes: number): Promise<Sizes> {
    await editConfig(this.#services.sandbox.home, (config) => ({ ...config, storage_limit_mb: megabytes }))
    await this.#inTurn(() => this.#enforce())
    return this.read()
  }

  async clear(what: 'snapshots' | 'logs' | 'caches'): Promise<Sizes> {
    await this.#inTurn(async () => {
      if (what === 'snapshots') return this.#drop(this.#idleKeepers())
      const doomed =
        what === 'logs'
          ? (await this.#logs()).filter(({ threadId }) => !this.#isBusy(threadId)).map(({ file }) => file)
          : this.#idleCaches()
      await Promise.all(doomed.map(removeTree))
    })
    return this.read()
  }

  #idleCaches(): string[] {
    const { store, sandbox } = this.#services
    const idle = store.projects
      .all()
      .filter(
        ({ id }) =>
          ![...store.threads.page(id), ...store.threads.active()].some(
            (thread) => thread.projectId === id && this.#isBusy(thread.id),
          ),
      )
    return idle.map(({ id }) => sandbox.home.cache(id))
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {})
  }
}
