import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from './feed.ts'

const SETTLE_MS = 250
/** A folder that never rests gets about a quarter of one core. */
const REST_FACTOR = 3

/** Threads in one folder share a watch. */
const filesKey = ({ id, projectId, worktree }: Thread): string => (worktree ? id : projectId)

interface Needs {
  store: Store
  feed: Feed
  permissions: Permissions
  trackers: ChangeTrackers
}

/** Keeps the window's diffs and verdicts in step with the files of the projects that are on show. */
export class LiveFiles {
  readonly #needs: Needs
  /** A thread is here once for each of its subscriptions. */
  readonly #shown: ThreadId[] = []
  readonly #watches = new Map<string, { folder: string; stop: () => void }>()

  constructor(needs: Needs) {
    this.#needs = needs
    needs.permissions.on('changed', () => needs.store.afterCommit(() => this.#adjust()))
    needs.feed.on('app', (event) => {
      if (event.type !== 'thread/changed' || !event.thread.worktree || !this.#shown.includes(event.thread.id)) return
      if (this.#watches.has(filesKey(event.thread)) === (event.thread.worktree.state === 'removed')) this.#adjust()
    })
  }

  /** Returns the function that says the thread is no longer on show. */
  show(threadId: ThreadId): () => void {
    this.#shown.push(threadId)
    this.#adjust()
    return () => {
      this.#shown.splice(this.#shown.indexOf(threadId), 1)
      // A switch to another thread of the project keeps the watch.
      setTimeout(() => this.#adjust(), 2000).unref()
    }
  }

  #threads(): Thread[] {
    return this.#shown.flatMap((id) => this.#needs.store.threads.find(id) ?? [])
  }

  #adjust(): void {
    const { store, permissions } = this.#needs
    const wanted = new Map<string, string>()
    for (const thread of this.#threads()) {
      const folder = thread.worktree?.path ?? store.projects.get(thread.projectId).path
      if (thread.worktree?.state !== 'removed' && permissions.canRead(thread, folder))
        wanted.set(filesKey(thread), folder)
    }
    for (const [key, { folder, stop }] of this.#watches) {
      if (wanted.get(key) === folder) continue
      stop()
      this.#watches.delete(key)
    }
    for (const [key, folder] of wanted)
      if (!this.#watches.has(key)) this.#watches.set(key, { folder, stop: this.#watch(key, folder) })
  }

  #watch(key: string, folder: string): () => void {
    const { trackers, feed } = this.#needs
    const tracker = trackers.of(folder)
    const announce = (): void =>
      this.#threads()
        .filter((thread) => filesKey(thread) === key)
        .forEach(({ id }) => feed.thread(id, { type: 'changes/outdated' }))

    let timer: NodeJS.Timeout | undefined
    let state: 'idle' | 'looking' | 'outdated' | 'over' = 'idle'
    async function look(): Promise<void> {
      state = 'looking'
      const began = performance.now()
      await tracker.checkpoint()
      finish(performance.now() - began)
    }
    function finish(tookMs: number): void {
      if (state === 'over') return
      announce()
      timer =
        state === 'outdated' ? setTimeout(() => void look(), Math.max(SETTLE_MS, REST_FACTOR * tookMs)) : undefined
      state = 'idle'
    }
    const unwatch = tracker.snapshots.watch(() => {
      if (state === 'looking') state = 'outdated'
      else if (state === 'idle') timer ??= setTimeout(() => void look(), SETTLE_MS)
    })
    void look()
    return () => {
      state = 'over'
      clearTimeout(timer)
      unwatch()
    }
  }

  close(): void {
    this.#shown.length = 0
    for (const { stop } of this.#watches.values()) stop()
    this.#watches.clear()
  }
}
