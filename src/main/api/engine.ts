import { limits } from '../../shared/limits.ts'
import type { Thread } from '../../shared/threads.ts'
import { Permissions } from '../access/permissions.ts'
import { ChangeLists } from '../changes/diffs/lists.ts'
import { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { Journals } from '../journal/journals.ts'
import { McpServers } from '../mcp/servers.ts'
import { openPlan } from '../models/chatgpt/plan.ts'
import { createSignIn } from '../models/chatgpt/sign-in.ts'
import type { Overrides } from '../models/endpoint.ts'
import type { Backend } from '../sandbox/backend.ts'
import { userEnvironment } from '../sandbox/environment.ts'
import { backendFor, Sandbox } from '../sandbox/sandbox.ts'
import { createSecrets } from '../secrets/secrets.ts'
import { openStore } from '../store/store.ts'
import { createApprovals } from '../threads/approvals.ts'
import { createArchive } from '../threads/archive.ts'
import { createThreadChanges } from '../threads/changes.ts'
import { createCommits } from '../threads/commits/commits.ts'
import { createEphemeral } from '../threads/ephemeral.ts'
import { createLiveFiles } from '../threads/live-files.ts'
import { childAgents } from '../threads/parallel/children.ts'
import { createCollisions } from '../threads/parallel/collisions.ts'
import { createReceipts } from '../threads/receipts.ts'
import { createRecovery } from '../threads/recovery.ts'
import { createRelinks } from '../threads/relink.ts'
import { ThreadRuntime } from '../threads/runtime.ts'
import { type Threads, createThreads } from '../threads/threads.ts'
import { createTimeline } from '../threads/timeline.ts'
import { settleWrite } from '../threads/undo/cut-off-writes.ts'
import { createStorage } from '../threads/undo/storage.ts'
import { createUndo } from '../threads/undo/undo.ts'
import { createVerdicts } from '../threads/verdicts.ts'
import { followWorktrees } from '../threads/worktrees/follow.ts'
import { createMerges } from '../threads/worktrees/merges.ts'
import { createWorktrees } from '../threads/worktrees/worktrees.ts'
import { webTools } from '../tools/web-tools.ts'
import { createAutoCommit } from '../turns/auto-commit.ts'
import { createTurnContexts } from '../turns/context.ts'
import { createLandingTurns } from '../turns/landing.ts'
import { type TurnConfiguration, createModelTurns } from '../turns/model-turn.ts'
import { createSetUp } from '../turns/set-up.ts'
import { createTurns } from '../turns/turns.ts'
import { createConnections } from './connections.ts'
import { createFolders } from './folders.ts'
import type { Host } from './host.ts'
import { createOverview } from './overview.ts'
import { createProviderSettings } from './provider-settings.ts'

export interface EngineOptions extends Overrides {
  maxSteps?: number
  checksAnyway?: boolean
  outputSchema?: Record<string, unknown> | undefined
  backend?: Backend | null
}

/** Wires the engine. It is the same under every host. */
export function startEngine(warrantHome: WarrantHome, host: Host, options: EngineOptions = {}) {
  const { backend = backendFor(process.platform), maxSteps = limits.stepsPerTurn, checksAnyway = false } = options
  const { keys, attended } = host
  const environment = userEnvironment(host.environment)

  const plan = openPlan(warrantHome, host.environment)
  const chatGpt = createSignIn(plan)
  const credentials = { environment: host.environment, keys, plan }

  const store = openStore(warrantHome)
  const permissions = new Permissions(store, warrantHome)
  const secrets = createSecrets(store, warrantHome, permissions)
  const snapshots = new SnapshotRepositories(warrantHome, environment)
  const trackers = new ChangeTrackers(snapshots)
  const timeline = createTimeline(store, secrets)
  const verdicts = createVerdicts(store, permissions, trackers)
  const recovery = createRecovery(store, timeline, verdicts)
  recovery.beforeReading()

  const sandbox = new Sandbox(warrantHome, environment, backend)
  const connections = createConnections(warrantHome, credentials)
  const providers = createProviderSettings(warrantHome, credentials)
  const mcp = new McpServers({
    ...{ warrantHome, store, permissions, environment, keys, attended },
    sandboxStatus: () => sandbox.status(),
    programsOf: (threadId) => threads.runtime(threadId).commands.programs,
  })
  const journals: Journals = new Journals(warrantHome, store.instances, (log) =>
    settleWrite(store, timeline, recovery, receipts, merges.decider, log),
  )

  // What every thread has.
  const approvals = createApprovals(store, timeline, permissions, attended)
  const lists = new ChangeLists()
  const changes = createThreadChanges(store, permissions, lists, snapshots, environment)
  const receipts = createReceipts(store, verdicts, snapshots, lists, journals)
  const worktrees = createWorktrees(store, timeline, permissions, sandbox, journals, snapshots)
  const { arrivals } = worktrees
  const merges = createMerges(store, lists, snapshots, worktrees)
  const commits = createCommits(store, permissions, sandbox, secrets, lists, snapshots, changes)

  /** Finds the model and settings for a turn, or throws a Refusal that says what is missing. */
  async function configure(thread: Thread): Promise<TurnConfiguration> {
    const { model, config } = await connections.configure(store.projects.get(thread.projectId), thread.model, options)
    const taken = permissions.restrictions.in(thread.projectId)
    const mayDelegate = !taken.children && store.threads.lineOf(thread).length <= limits.childDepth
    return {
      ...{ model, config, maxSteps },
      web: webTools({
        config: taken.search ? { ...config, web_search: 'disabled' } : config,
        environment,
        keys,
        searches: model.searches,
      }),
      children: mayDelegate ? (turn) => childAgents(store, permissions, receipts, merges, threads, turn) : null,
      checksAnyway: checksAnyway && !thread.parent,
      outputSchema: thread.parent ? undefined : options.outputSchema,
    }
  }

  // Its turns.
  const setUp = createSetUp(store, timeline, permissions, worktrees, configure)
  const contexts = createTurnContexts(store, timeline, permissions, sandbox, trackers, journals, receipts)
  const modelTurns = createModelTurns(store, timeline, permissions, sandbox, mcp, setUp, configure, attended)
  const landings = createLandingTurns(store, timeline, trackers, worktrees, merges)
  const autoCommit = createAutoCommit(store, timeline, commits)
  const turns = createTurns(store, setUp, contexts, modelTurns, landings, autoCommit, receipts, recovery, attended)
  const { keyNames } = connections
  const newRuntime = (thread: Thread) =>
    new ThreadRuntime({ store, timeline, permissions, approvals, sandbox, secrets, mcp, keyNames, arrivals }, thread)
  const threads: Threads = createThreads(store, timeline, permissions, recovery, newRuntime, turns.run, attended)
  followWorktrees(store, trackers, worktrees, threads)

  // What the user does with threads.
  const archive = createArchive(store, permissions, sandbox, snapshots, journals, worktrees, threads)
  const ephemeral = createEphemeral(store, warrantHome, timeline, receipts, threads, archive)
  const undo = createUndo(store, permissions, trackers, lists, journals, receipts, attended)
  const relinks = createRelinks(store, permissions, trackers, worktrees, environment)
  const storage = createStorage(store, warrantHome, snapshots, receipts, threads.isBusy)

  // What keeps a window up to date.
  const collisions = createCollisions(store, permissions, environment)
  const liveFiles = createLiveFiles(store, permissions, trackers)
  const overview = createOverview(
    store,
    permissions,
    approvals,
    sandbox,
    mcp,
    verdicts,
    host,
    connections,
    chatGpt,
    collisions,
  )
  sandbox.terminals.on('changed', (threadId) => {
    store.feed.thread(threadId, { type: 'terminals/changed', terminals: sandbox.terminals.listedIn(threadId) })
  })

  if (attended) archive.finishErasing().catch(console.error)
  const started = journals
    .settle()
    .then(async (told) => [...told, ...(await worktrees.mendAll()), ...(await ephemeral.endAbandoned())])

  let closed: Promise<void> | undefined
  async function close(): Promise<void> {
    await started
    await journals.close()
    liveFiles.close()
    overview.close()
    providers.close()
    chatGpt.cancel()
    await Promise.all([archive.close(), collisions.close()])
    await threads.close()
    await arrivals.close()
    await Promise.all([mcp.close(), plan.settled()])
    await Promise.all(receipts.pending.values())
    await Promise.all([sandbox.close(), connections.close(), overview.settled(), storage.close(), undo.close()])
    await snapshots.close()
    trackers.removeAllListeners()
    await secrets.close()
    timeline.close()
    store.close()
  }

  return {
    ...{ warrantHome, host, store, timeline, permissions, secrets, sandbox, snapshots, trackers, lists, mcp },
    ...{ connections, providers, chatGpt, configure, approvals, changes, commits, verdicts, receipts, recovery },
    ...{ worktrees, merges, threads, archive, ephemeral, undo, relinks, storage, liveFiles, overview },
    /** What became of the writes that a crash cut off. Nothing else should look at files before. */
    started,
    folders: createFolders(warrantHome),
    close: () => (closed ??= close()),
  }
}

/** For the handlers alone. Everything below them is handed the parts that it needs. */
export type Engine = ReturnType<typeof startEngine>
