import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import type { AppState, Permissions } from '../../shared/events.ts'
import type { ProjectId } from '../../shared/ids.ts'
import type { Setup } from '../../shared/setup.ts'
import type { Thread } from '../../shared/threads.ts'
import { lookAtFiles, oneForEachFolder } from '../threads/folder.ts'
import type { Collisions } from '../threads/parallel/collisions.ts'
import type { Services } from '../threads/services.ts'
import type { Connections } from './connections.ts'
import type { Host } from './host.ts'

/** The state of the whole app. The parts that take I/O are kept ready, so that a snapshot is of one instant. */
export class Overview {
  readonly #services: Services
  readonly #host: Host
  readonly #connections: Connections
  readonly #collisions: Collisions
  #missing: ProjectId[] = []
  #slow: { setup: Setup; permissions: Permissions } | undefined
  readonly #inTurn = pLimit(1)
  #looking: Promise<void> | undefined
  #closed = false

  constructor(services: Services, host: Host, connections: Connections, collisions: Collisions) {
    this.#collisions = collisions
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

  /** Brings the verdicts up to date with the folders that nobody is watching, the latest thread's first. */
  lookAtFiles(): Promise<void> {
    const look = async (): Promise<void> => {
      for (const thread of oneForEachFolder(this.#services.store, this.#listed()))
        if (!this.#closed) await lookAtFiles(this.#services, thread)
    }
    return (this.#looking ??= look().finally(() => (this.#looking = undefined)))
  }

  #listed(): Thread[] {
    const { store, approvals } = this.#services
    const listed = [
      ...store.projects.all().flatMap(({ id }) => store.threads.page(id)),
      ...approvals.list().map(({ threadId }) => store.threads.get(threadId)),
      ...store.threads.active(),
    ].flatMap(store.threads.lineOf)
    return [...new Map(listed.map((thread) => [thread.id, thread])).values()].toSorted(
      (a, b) => b.updatedAt - a.updatedAt,
    )
  }

  close(): void {
    this.#closed = true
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
    await Promise.all([this.#inTurn(() => {}), this.#closed && this.#looking?.catch(() => {})])
  }

  /** Call `refresh` first. */
  snapshot(): AppState {
    if (!this.#slow) throw new Error('the overview was never refreshed')
    const { store, mcp } = this.#services
    this.#collisions.follow()
    return {
      ...this.#slow,
      projects: store.projects.all(),
      threads: this.#listed(),
      approvals: this.#services.approvals.list(),
      collisions: this.#collisions.all,
      missing: this.#missing,
      mcp: mcp.listing(),
    }
  }
}
