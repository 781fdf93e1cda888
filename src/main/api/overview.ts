import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import type { AppState } from '../../shared/events.ts'
import type { ProjectId } from '../../shared/ids.ts'
import type { Setup } from '../../shared/setup.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import type { McpServers } from '../mcp/servers.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Store } from '../store/store.ts'
import type { Approvals } from '../threads/approvals.ts'
import type { Feed } from '../threads/feed.ts'
import type { Collisions } from '../threads/parallel/collisions.ts'
import { oneForEachFolder, type Verdicts } from '../threads/verdicts.ts'
import type { Connections } from './connections.ts'
import type { Host } from './host.ts'

interface Needs {
  store: Store
  feed: Feed
  permissions: Permissions
  approvals: Approvals
  sandbox: Sandbox
  mcp: McpServers
  verdicts: Verdicts
  host: Host
  connections: Connections
  collisions: Collisions
}

/** The state of the whole app. The parts that take I/O are kept ready, so that a snapshot is of one instant. */
export class Overview {
  readonly #needs: Needs
  #missing: ProjectId[] = []
  #slow: { setup: Setup; permissions: AppState['permissions'] } | undefined
  readonly #inTurn = pLimit(1)
  #looking: Promise<void> | undefined
  #closed = false

  constructor(needs: Needs) {
    this.#needs = needs
    needs.permissions.on('changed', () => {
      if (this.#slow) this.refresh().catch(console.error)
    })
    needs.mcp.on('changed', () => needs.feed.app({ type: 'app/changed', changes: { mcp: needs.mcp.listing() } }))
  }

  /** Notices the projects whose folder has been moved, or put back. */
  lookForFolders(): void {
    const { store, feed } = this.#needs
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
      for (const thread of oneForEachFolder(this.#needs.store, this.#listed()))
        if (!this.#closed) await this.#needs.verdicts.refresh(thread)
    }
    return (this.#looking ??= look().finally(() => (this.#looking = undefined)))
  }

  #listed(): Thread[] {
    const { store, approvals } = this.#needs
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
      const { sandbox, permissions, feed } = this.#needs
      this.lookForFolders()
      const { desktop, keys } = this.#needs.host
      const setup: Setup = {
        host: desktop ? 'desktop' : 'browser',
        keyStorage: keys.storage,
        sandbox: await sandbox.status(),
        ...this.#needs.connections.status(),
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
    const { store, mcp } = this.#needs
    this.#needs.collisions.follow()
    return {
      ...this.#slow,
      projects: store.projects.all(),
      threads: this.#listed(),
      approvals: this.#needs.approvals.list(),
      collisions: this.#needs.collisions.all,
      missing: this.#missing,
      mcp: mcp.listing(),
    }
  }
}
