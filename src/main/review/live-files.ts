import type { ProjectId, ThreadId } from '../../shared/ids.ts'
import type { Project } from '../../shared/threads.ts'
import { covers } from '../sandbox/policy.ts'
import type { Services } from '../threads/workbench.ts'
import type { Snapshot } from '../workspace/snapshots/shadow.ts'

const SETTLE_MS = 250
/** A folder that never rests gets about a quarter of one core. */
const REST_FACTOR = 3

/** Keeps the window's diffs and verdicts in step with the files of the projects that are on show. */
export class LiveFiles {
  /** By project, the latest snapshot that is known. */
  readonly files: Record<string, string> = {}
  readonly #services: Services
  readonly #shown = new Map<ProjectId, ThreadId[]>()
  readonly #watches = new Map<ProjectId, () => void>()

  constructor(services: Services) {
    this.#services = services
    services.permissions.on('changed', () => services.store.afterCommit(() => this.#adjust()))
  }

  /** Returns the function that says the thread is no longer on show. */
  show(threadId: ThreadId): () => void {
    const { projectId } = this.#services.store.threads.get(threadId)
    const threads = this.#shown.get(projectId) ?? []
    this.#shown.set(projectId, threads)
    threads.push(threadId)
    this.#adjust()
    return () => {
      threads.splice(threads.indexOf(threadId), 1)
      // A switch to another thread of the project keeps the watch.
      setTimeout(() => this.#adjust(), 2000).unref()
    }
  }

  #adjust(): void {
    const { store, permissions } = this.#services
    for (const [projectId, [threadId]] of this.#shown) {
      const project = store.projects.get(projectId)
      const wanted =
        threadId && covers(permissions.grantsOf(store.threads.get(threadId)), { path: project.path, access: 'read' })
      if (wanted && !this.#watches.has(projectId)) this.#watches.set(projectId, this.#watch(project))
      if (wanted) continue
      this.#watches.get(projectId)?.()
      this.#watches.delete(projectId)
      if (!threadId) this.#shown.delete(projectId)
    }
  }

  #watch({ id, path }: Project): () => void {
    const { ledgers, feed } = this.#services
    const ledger = ledgers.of(path)
    const stir = (): void =>
      this.#shown.get(id)?.forEach((threadId) => feed.thread(threadId, { type: 'changes/stirred' }))
    const publish = ({ tree }: Snapshot): void => {
      if (this.files[id] === tree) return
      this.files[id] = tree
      feed.app({ type: 'app/changed', changes: { files: { ...this.files } } })
    }

    let timer: NodeJS.Timeout | undefined
    let state: 'idle' | 'looking' | 'outdated' | 'over' = 'idle'
    async function look(): Promise<void> {
      state = 'looking'
      const began = performance.now()
      const snapshot = await ledger.cut()
      finish(snapshot, performance.now() - began)
    }
    function finish(snapshot: Snapshot | null, tookMs: number): void {
      if (state === 'over') return
      if (snapshot) publish(snapshot)
      stir()
      timer =
        state === 'outdated' ? setTimeout(() => void look(), Math.max(SETTLE_MS, REST_FACTOR * tookMs)) : undefined
      state = 'idle'
    }
    const unwatch = ledger.shadow.watch(() => {
      if (state === 'looking') state = 'outdated'
      else if (state === 'idle') timer ??= setTimeout(() => void look(), SETTLE_MS)
    })
    ledger.on('moved', publish)
    void look()
    return () => {
      state = 'over'
      clearTimeout(timer)
      ledger.off('moved', publish)
      unwatch()
    }
  }

  close(): void {
    this.#shown.clear()
    for (const stop of this.#watches.values()) stop()
    this.#watches.clear()
  }
}
