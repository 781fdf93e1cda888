import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import type { AppState, AppEvent } from '../../shared/events.ts'
import type { ProjectId } from '../../shared/ids.ts'
import { latestFirst } from '../../shared/reducers.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import type { McpServers } from '../mcp/servers.ts'
import type { SignIn } from '../models/chatgpt/sign-in.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Store } from '../store/store.ts'
import type { Approvals } from '../threads/approvals.ts'
import type { Collisions } from '../threads/parallel/collisions.ts'
import { oneForEachFolder, type Verdicts } from '../threads/verdicts.ts'
import type { Connections } from './connections.ts'
import type { Host } from './host.ts'

/** The state of the whole app. The parts that take I/O are kept ready, so that a snapshot is of one instant. */
export function createOverview(
  store: Store,
  permissions: Permissions,
  approvals: Approvals,
  sandbox: Sandbox,
  mcp: McpServers,
  verdicts: Verdicts,
  { desktop, keys }: Host,
  connections: Connections,
  chatGpt: SignIn,
  collisions: Collisions,
) {
  const oneAtATime = pLimit(1)
  let missing: ProjectId[] = []
  let slow: Pick<AppState, 'setup' | 'permissions'> | undefined
  let looking: Promise<void> | undefined
  let closed = false

  /** Notices the projects whose folder has been moved, or put back. */
  function lookForFolders(): void {
    const now = store.projects.all().flatMap(({ id, path }) => (existsSync(path) ? [] : id))
    if (now.join() !== missing.join()) store.feed.app({ type: 'app/changed', changes: { missing: now } })
    missing = now
  }

  function listed(): Thread[] {
    const threads = [
      ...store.projects.all().flatMap(({ id }) => store.threads.page(id)),
      ...approvals.list().map(({ threadId }) => store.threads.get(threadId)),
      ...store.threads.active(),
    ].flatMap(store.threads.lineOf)
    return latestFirst(threads)
  }

  /** Brings the verdicts up to date with the folders that nobody is watching, the latest thread's first. */
  function lookAtFiles(): Promise<void> {
    async function look(): Promise<void> {
      for (const thread of oneForEachFolder(store, listed())) if (!closed) await verdicts.refresh(thread)
    }
    return (looking ??= look().finally(() => (looking = undefined)))
  }

  const refresh = (): Promise<void> =>
    oneAtATime(async () => {
      lookForFolders()
      const host = { host: desktop ? 'desktop' : 'browser', keyStorage: keys.storage } as const
      const setup = { ...host, sandbox: await sandbox.status(), ...connections.status(), chatGpt: chatGpt.status() }
      slow = { setup, permissions: await permissions.listing() }
      store.feed.app({ type: 'app/changed', changes: slow })
    })

  /** Resolves once every change so far has been published. */
  const settled = () => Promise.all([oneAtATime(() => {}), closed && looking?.catch(() => {})])

  /** Call `refresh` first. */
  function snapshot(): AppEvent {
    if (!slow) throw new Error('the overview was never refreshed')
    const live = { approvals: approvals.list(), collisions: collisions.all(), mcp: mcp.listing() }
    const state = { ...slow, ...live, missing, projects: store.projects.all(), threads: listed() }
    return { type: 'app/snapshot', state }
  }

  const onChange = () => slow && !closed && void refresh().catch(console.error)
  permissions.on('changed', onChange)
  chatGpt.events.on('changed', onChange)
  mcp.on('changed', () => store.feed.app({ type: 'app/changed', changes: { mcp: mcp.listing() } }))

  return { lookForFolders, lookAtFiles, refresh, settled, snapshot, close: () => void (closed = true) }
}
