import { limits } from '../../shared/limits.ts'
import type { Thread } from '../../shared/threads.ts'
import { Permissions } from '../access/permissions.ts'
import { ChangeLists } from '../changes/diffs/lists.ts'
import { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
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
import { createThreadChanges } from '../threads/changes.ts'
import { createCommits } from '../threads/commits/commits.ts'
import { Enforcement } from '../threads/enforcement.ts'
import { Feed } from '../threads/feed.ts'
import { createForks } from '../threads/fork.ts'
import { LiveFiles } from '../threads/live-files.ts'
import { createNotes } from '../threads/notes.ts'
import { ChildAgents } from '../threads/parallel/children.ts'
import { Collisions } from '../threads/parallel/collisions.ts'
import { createContests } from '../threads/parallel/contests.ts'
import { createQueue } from '../threads/queue.ts'
import { createReceiptActions } from '../threads/receipt-actions.ts'
import { createReceipts } from '../threads/receipts.ts'
import { createRecovery } from '../threads/recovery.ts'
import { ThreadRuntime } from '../threads/runtime.ts'
import { Threads } from '../threads/threads.ts'
import { Timeline } from '../threads/timeline.ts'
import { settleWrite } from '../threads/undo/cut-off-writes.ts'
import { Storage } from '../threads/undo/storage.ts'
import { Undo } from '../threads/undo/undo.ts'
import { createVerdicts } from '../threads/verdicts.ts'
import { createLandings } from '../threads/worktrees/landings.ts'
import { createMerges } from '../threads/worktrees/merges.ts'
import { createWorktrees } from '../threads/worktrees/worktrees.ts'
import { webTools } from '../tools/web-tools.ts'
import { createAutoCommit } from '../turns/auto-commit.ts'
import type { TurnConfiguration } from '../turns/configuration.ts'
import { TurnContexts } from '../turns/context.ts'
import { createLandingTurns } from '../turns/landing.ts'
import { ModelTurns } from '../turns/model-turn.ts'
import { setUpWorktree } from '../turns/set-up.ts'
import { Slots } from '../turns/slots.ts'
import { Turns } from '../turns/turns.ts'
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
export function startEngine(warrantHome: WarrantHome, host: Host, options: EngineOptions = {}) {
  const { backend = backendFor(process.platform), maxSteps, outputSchema } = options
  const { keys, attended } = host
  const environment = userEnvironment(host.environment)

  const store = openStore(warrantHome)
  const permissions = new Permissions(store, warrantHome)
  const secrets = new Secrets(store, warrantHome, permissions)
  const trackers = new ChangeTrackers(new SnapshotRepositories(warrantHome, environment))
  const feed = new Feed(store)
  const timeline = new Timeline(store, feed, secrets)
  const queue = createQueue(store, feed)
  const verdicts = createVerdicts(store, feed, permissions, trackers)
  const recovery = createRecovery(store, feed, timeline, queue, verdicts)
  recovery.beforeReading()

  const sandbox = new Sandbox(warrantHome, environment, backend)
  const connections = new Connections(warrantHome, host)
  const providers = new ProviderSettings(warrantHome, host)
  const mcp = new McpServers({
    ...{ warrantHome, store, permissions, environment, keys, attended },
    sandboxStatus: () => sandbox.status(),
    programsOf: (threadId) => threads.runtime(threadId).commands.programs,
  })
  const journals: Journals = new Journals(warrantHome, store.instances, (log) =>
    settleWrite({ store, feed, timeline, recovery, receipts, landings: merges.decider }, log),
  )

  // What every thread has.
  const approvals = new Approvals(store, feed, timeline, permissions, attended)
  const attachments = new Attachments(warrantHome)
  const notes = createNotes(store, feed)
  const lists = new ChangeLists()
  const changes = createThreadChanges(store, permissions, lists, trackers, environment)
  const receipts = createReceipts({ store, feed, verdicts, trackers, lists, journals })
  const worktrees = createWorktrees({ store, timeline, permissions, sandbox, journals, trackers })
  const merges = createMerges(store, feed, lists, trackers, worktrees)
  const commits = createCommits({ store, feed, permissions, sandbox, lists, trackers, secrets, changes, worktrees })

  // Its turns.
  async function configure(thread: Thread): Promise<TurnConfiguration> {
    const { model, config } = await connections.configure(store.projects.get(thread.projectId), thread.model, options)
    const mayDelegate = store.threads.lineOf(thread).length <= limits.childDepth
    const forChildren = { store, permissions, lists, trackers, receipts, merges, threads }
    return {
      model,
      config,
      web: webTools({ config, environment, keys, searches: model.searches }),
      children: mayDelegate ? (turn) => new ChildAgents(forChildren, thread.id, turn) : null,
      maxSteps,
      checksAnyway: options.checksAnyway && !thread.parent,
      outputSchema: thread.parent ? undefined : outputSchema,
    }
  }
  const turns = new Turns({
    ...{ store, feed, recovery, receipts, verdicts, configure, attended },
    slots: new Slots(),
    contexts: new TurnContexts({ store, feed, timeline, permissions, sandbox, secrets, trackers, journals, receipts }),
    model: new ModelTurns({
      ...{ store, feed, timeline, permissions, sandbox, secrets, attachments, queue, notes, mcp, attended },
      cooldowns: new Map(),
    }),
    landings: createLandingTurns(store, timeline, trackers, worktrees, merges),
    autoCommit: createAutoCommit(store, timeline, changes, commits),
    setUpWorktree: (place, context) => setUpWorktree({ store, feed, timeline, permissions, worktrees }, place, context),
  })
  const keyNames = (): string[] => connections.keyNames
  const threads: Threads = new Threads({
    ...{
      store,
      feed,
      timeline,
      permissions,
      secrets,
      attachments,
      queue,
      recovery,
      worktrees,
      mcp,
      attended,
      configure,
    },
    terminals: sandbox.terminals,
    newRuntime: (thread) =>
      new ThreadRuntime({ store, timeline, permissions, approvals, sandbox, secrets, mcp, keyNames }, thread),
    runTurn: (runtime, input, control) => turns.run(runtime, input, control),
  })

  // What the user does with threads.
  const enforcement = new Enforcement({ store, permissions, mcp, threads })
  const archive = new Archive({ store, feed, permissions, sandbox, trackers, journals, worktrees, threads })
  const undo = new Undo({ store, feed, permissions, trackers, lists, journals, receipts, attended })
  const forks = createForks({
    ...{
      store,
      feed,
      warrantHome,
      attachments,
      notes,
      queue,
      verdicts,
      receipts,
      trackers,
      journals,
      worktrees,
      threads,
      undo,
    },
  })
  const contests = createContests({ store, feed, timeline, attachments, notes, verdicts, changes, threads, archive })
  const landings = createLandings({ store, feed, permissions, sandbox, threads, worktrees, merges })
  const receiptActions = createReceiptActions(store, feed, warrantHome, receipts, threads)
  const storage = new Storage({
    store,
    feed,
    warrantHome,
    trackers,
    receipts,
    isBusy: (threadId) => threads.isBusy(threadId),
  })

  // What keeps a window up to date.
  const collisions = new Collisions({ store, feed, permissions, environment })
  const liveFiles = new LiveFiles({ store, feed, permissions, trackers })
  const overview = new Overview({
    store,
    feed,
    permissions,
    approvals,
    sandbox,
    mcp,
    verdicts,
    host,
    connections,
    collisions,
  })

  landings.follow()
  feed.on('thread', (_threadId, event) => {
    if (event.type === 'turn/changed' && event.turn.receipt) storage.afterTurn()
  })
  trackers.on('moved', (root, tree) => {
    try {
      verdicts.follow(root, tree)
    } catch (error) {
      // The next snapshot tries again.
      if (!(error instanceof StoreFault)) throw error
    }
  })
  feed.on('app', (event) => {
    const worktree = event.type === 'thread/changed' ? event.thread.worktree : null
    if (worktree?.state === 'removed') trackers.forget(worktree.path)
  })
  sandbox.terminals.on('changed', (threadId) => {
    feed.thread(threadId, { type: 'terminals/changed', terminals: sandbox.terminals.listedIn(threadId) })
  })

  if (attended) archive.finishErasing().catch(console.error)
  const started = journals.settle().then(async (told) => [...told, ...(await worktrees.mendAll())])

  let closed: Promise<void> | undefined
  async function close(): Promise<void> {
    await started
    await journals.close()
    liveFiles.close()
    overview.close()
    providers.close()
    await Promise.all([archive.close(), collisions.close()])
    await threads.close()
    await mcp.close()
    await Promise.all(receipts.pending.values())
    await Promise.all([sandbox.close(), overview.settled(), storage.close(), undo.close()])
    await trackers.snapshotRepositories.close()
    trackers.removeAllListeners()
    await secrets.close()
    timeline.close()
    store.close()
  }

  return {
    ...{
      warrantHome,
      host,
      store,
      feed,
      timeline,
      permissions,
      secrets,
      sandbox,
      trackers,
      lists,
      mcp,
      connections,
      providers,
    },
    ...{ approvals, attachments, queue, notes, changes, commits, verdicts, receipts, recovery, worktrees, threads },
    ...{ enforcement, archive, undo, forks, contests, landings, receiptActions, storage, liveFiles, overview },
    /** What became of the writes that a crash cut off. Nothing else should look at files before. */
    started,
    folders: new Folders(warrantHome),
    close: () => (closed ??= close()),
  }
}

/** For the table of methods alone. Everything below it is handed the parts that it needs. */
export type Engine = ReturnType<typeof startEngine>
