import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import type { AppState, Permissions } from '../../shared/events.ts'
import type { ProjectId } from '../../shared/ids.ts'
import type { Setup } from '../../shared/setup.ts'
import type { Collisions } from '../parallel/collisions.ts'
import type { Services } from '../threads/services.ts'
import type { Connections } from './connections.ts'
import type { Host } from './host.ts'

/** The state of the whole app. The parts that take I/O are kept ready, so that a snapshot is of one instant. */
export class Overview {
  readonly #services: Services
  readonly #host: Host
  readonly #connections: Connections
  readonly #files: AppState['files']
  readonly #collisions: Collisions
  #missing: ProjectId[] = []
  #slow: { setup: Setup; permissions: Permissions } | undefined
  readonly #inTurn = pLimit(1)

  constructor(
    services: Services,
    host: Host,
    connections: Connections,
    files: AppState['files'],
    collisions: Collisions,
  ) {
    this.#collisions = collisions
    this.#files = files
    this.#services = services
    this.#host = host
    this.#connections = connections
    services.permissions.on('changed', () => {
      if (this.#slow) this.refresh().catch(console.error)
    })
    services.mcp.on('changed', () =>
      services.feed.app({ type: 'app/changed', changes: { mcp: services.mcp.listing() } }),
    )
  }

  /** Notices the projects whose folder has been moved, or put back. */
  lookForFolders(): void {
    const { store, feed } = this.#services
    const missing = store.projects
      .all()
      .filter(({ path }) => !existsSync(path))
      .map(({ id }) => id)
    if (missing.join() !== this.#missing.join()) feed.app({ type: 'app/changed', changes: { missing } })
    this.#missing = missing
  }

  refresh(): Promise<void> {
    return this.#inTurn(async () => {
      const { sandbox, permissions, feed } = this.#services
      this.lookForFolders()
      const { desktop, keys } = this.#host
      const setup: Setup = {
        host: desktop ? 'desktop' : 'browser',
        keyStorage: keys.storage,
        sandbox: await sandbox.status(),
        ...this.#connections.status(),
      }
      this.#slow = { setup, permissions: await permissions.listing() }
      feed.app({ type: 'app/changed', changes: this.#slow })
    })
  }

  /** Resolves once every change so far has been published. */
  async settled(): Promise<void> {
    await this.#inTurn(() => {})
  }

  /** Call `refresh` first. */
  snapshot(): AppState {
    if (!this.#slow) throw new Error('the overview was never refreshed')
    const { store, mcp } = this.#services
    this.#collisions.follow()
    const projects = store.projects.all()
    const approvals = this.#services.approvals.list()
    const listed = [
      ...projects.flatMap(({ id }) => store.threads.page(id)),
      ...approvals.map(({ threadId }) => store.threads.get(threadId)),
      ...store.threads.active(),
    ].flatMap(store.threads.lineOf)
    const threads = [...new Map(listed.map((thread) => [thread.id, thread])).values()].toSorted(
      (a, b) => b.updatedAt - a.updatedAt,
    )
    return {
      ...this.#slow,
      projects,
      threads,
      approvals,
      files: { ...this.#files },
      collisions: this.#collisions.all,
      missing: this.#missing,
      mcp: mcp.listing(),
    }
  }
}
