import { limits } from '../../shared/limits.ts'
import { Permissions } from '../access/permissions.ts'
import { Cooldowns } from '../agent/cooldowns.ts'
import { ChangeLists } from '../changes/diffs/lists.ts'
import { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { Home } from '../config/home.ts'
import { Journals } from '../journal/journals.ts'
import { McpServers } from '../mcp/servers.ts'
import type { Overrides } from '../models/endpoint.ts'
import type { Backend } from '../sandbox/backend.ts'
import { userEnvironment } from '../sandbox/environment.ts'
import { backendFor, Sandbox } from '../sandbox/sandbox.ts'
import { Secrets } from '../secrets/secrets.ts'
import { StoreFault } from '../store/faults.ts'
import { openStore } from '../store/store.ts'
import { Approvals } from '../threads/approvals.ts'
import { Archive } from '../threads/archive.ts'
import { Attachments } from '../threads/attachments.ts'
import { Enforcement } from '../threads/enforcement.ts'
import { finishErasing } from '../threads/erasing.ts'
import { Feed } from '../threads/feed.ts'
import { LiveFiles } from '../threads/live-files.ts'
import { ChildAgents } from '../threads/parallel/children.ts'
import { Collisions } from '../threads/parallel/collisions.ts'
import { Recovery } from '../threads/recovery.ts'
import type { Services } from '../threads/services.ts'
import { Threads } from '../threads/threads.ts'
import { Timeline } from '../threads/timeline.ts'
import { settleWrite } from '../threads/undo/cut-off-writes.ts'
import { Storage } from '../threads/undo/storage.ts'
import { Undo } from '../threads/undo/undo.ts'
import { followFiles } from '../threads/verdicts.ts'
import { mendWorktrees } from '../threads/worktree-upkeep.ts'
import { followLandings } from '../threads/worktrees/bring-home.ts'
import { landingsIn } from '../threads/worktrees/merges.ts'
import { webTools } from '../tools/web-tools.ts'
import { Slots } from '../turns/slots.ts'
import { Connections } from './connections.ts'
import { Folders } from './folders.ts'
import type { Host } from './host.ts'
import { Overview } from './overview.ts'
import { ProviderSettings } from './provider-settings.ts'

export interface EngineOptions extends Overrides {
  maxSteps?: number
  checksAnyway?: boolean
  outputSchema?: Record<string, unknown> | undefined
  backend?: Backend | null
}

/** Wires the engine. It is the same under every host. */
export function startEngine(home: Home, host: Host, options: EngineOptions = {}) {
  const { backend = backendFor(process.platform), maxSteps, outputSchema } = options
  const { keys, attended } = host
  const store = openStore(home)
  const feed = new Feed(store)
  const permissions = new Permissions(store, home)
  const secrets = new Secrets(store, home, permissions)
  const timeline = new Timeline(store, feed, secrets)
  const records = { store, feed, timeline }
  const recovery = new Recovery(records)
  recovery.beforeReading()

  const sandbox = new Sandbox(home, userEnvironment(host.environment), backend)
  const { environment } = sandbox
  const approvals = new Approvals(records, permissions, attended)
  const connections = new Connections(home, host)
  const providers = new ProviderSettings(home, host)
  const services: Services = {
    ...records,
    recovery,
    permissions,
    secrets,
    approvals,
    sandbox,
    trackers: new ChangeTrackers(new SnapshotRepositories(home, environment)),
    journals: new Journals(home, store.instances, (log) => settleWrite(services, landingsIn(services), log)),
    lists: new ChangeLists(),
    attachments: new Attachments(home),
    mcp: new McpServers({
      ...{ home, store, permissions, environment, keys, attended },
      sandboxStatus: () => sandbox.status(),
      programsOf: (threadId) => threads.runtime(threadId).commands.programs,
    }),
    slots: new Slots(),
    cooldowns: new Cooldowns(),
    settling: new Map(),
    keyNames: () => connections.keyNames,
  }
  const threads: Threads = new Threads(services, async (project, thread) => {
    const { model, config } = await connections.configure(project, thread.model, options)
    const mayDelegate = store.threads.lineOf(thread).length <= limits.childDepth
    return {
      model,
      config,
      web: webTools({ config, environment, keys, searches: model.searches }),
      children: mayDelegate ? (turn) => new ChildAgents(services, threads, thread.id, turn) : null,
      maxSteps,
      checksAnyway: options.checksAnyway && !thread.parent,
      outputSchema: thread.parent ? undefined : outputSchema,
    }
  })
  const enforcement = new Enforcement(services, threads)
  const archive = new Archive(services, threads)
  const collisions = new Collisions(services)
  followLandings(services, threads)
  const undo = new Undo(services)
  const liveFiles = new LiveFiles(services)
  const storage = new Storage(services, (threadId) => threads.isBusy(threadId))
  if (attended) finishErasing(services).catch(console.error)
  const overview = new Overview(services, host, connections, collisions)
  feed.on('thread', (_threadId, event) => {
    if (event.type === 'turn/changed' && event.turn.receipt) storage.afterTurn()
  })
  services.trackers.on('moved', (root, tree) => {
    try {
      followFiles(records, root, tree)
    } catch (error) {
      // The next snapshot tries again.
      if (!(error instanceof StoreFault)) throw error
    }
  })
  feed.on('app', (event) => {
    const worktree = event.type === 'thread/changed' ? event.thread.worktree : null
    if (worktree?.state === 'removed') services.trackers.forget(worktree.path)
  })
  sandbox.terminals.on('changed', (threadId) => {
    feed.thread(threadId, { type: 'terminals/changed', terminals: sandbox.terminals.listedIn(threadId) })
  })

  const started = services.journals.settle().then(async (told) => [...told, ...(await mendWorktrees(services))])

  let closed: Promise<void> | undefined
  async function close(): Promise<void> {
    await started
    await services.journals.close()
    liveFiles.close()
    overview.close()
    providers.close()
    await Promise.all([archive.close(), collisions.close()])
    await threads.close()
    await services.mcp.close()
    await Promise.all(services.settling.values())
    await Promise.all([sandbox.close(), connections.close(), overview.settled(), storage.close(), undo.close()])
    await services.trackers.snapshotRepositories.close()
    services.trackers.removeAllListeners()
    await secrets.close()
    timeline.close()
    store.close()
  }

  return {
    ...services,
    home,
    host,
    connections,
    providers,
    threads,
    enforcement,
    archive,
    overview,
    liveFiles,
    storage,
    undo,
    /** What became of the writes that a crash cut off. Nothing else should look at files before. */
    started,
    folders: new Folders(home),
    close: () => (closed ??= close()),
  }
}

export type Engine = ReturnType<typeof startEngine>
