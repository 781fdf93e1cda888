import { TurnId } from '../../shared/ids.ts'
import { ItemBody } from '../../shared/items.ts'
import { limits } from '../../shared/limits.ts'
import type { Gate } from '../access/gate.ts'
import type { Permissions } from '../access/permissions.ts'
import { unprotectedFor } from '../access/unprotected.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import { TurnChanges } from '../changes/tracking/turn-changes.ts'
import type { CheckContext } from '../evidence/context.ts'
import type { Check } from '../evidence/plan.ts'
import { CheckRecords } from '../evidence/records.ts'
import type { Journals } from '../journal/journals.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from '../threads/feed.ts'
import type { Receipts } from '../threads/receipts.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Place, Timeline } from '../threads/timeline.ts'
import type { ToolContext } from '../tools/tool.ts'
import { TurnChecks } from './checks.ts'

interface ContextNeeds {
  store: Store
  feed: Feed
  timeline: Timeline
  permissions: Permissions
  sandbox: Sandbox
  secrets: Secrets
  trackers: ChangeTrackers
  journals: Journals
  receipts: Receipts
}

/** What a running turn works with. */
export interface TurnContext {
  place: Place
  changes: TurnChanges
  checks: TurnChecks
  tools: ToolContext
}

/** Starts following a turn's changes, and puts together what its tools and checks need. */
export class TurnContexts {
  readonly #needs: ContextNeeds

  constructor(needs: ContextNeeds) {
    this.#needs = needs
  }

  #followChanges(runtime: ThreadRuntime, { threadId, turnId }: Place, gate: Gate, signal: AbortSignal): TurnChanges {
    const { store, trackers, journals, permissions } = this.#needs
    function writable(): string[] {
      const { thread } = runtime
      return permissions
        .grantsOf(thread)
        .filter(({ access }) => access === 'write' || permissions.modeOf(thread) === 'full-access')
        .map(({ path }) => path)
    }
    return new TurnChanges({
      ...{ store, trackers, journals, gate, threadId, turnId, writable, signal },
      unprotected: () => unprotectedFor(store, runtime.thread),
      projectRoot: store.threads.rootOf(runtime.thread),
      temporary: runtime.commands.threadSandbox.temporary,
      hasBackground: () => runtime.commands.inBackground,
    })
  }

  /** `planned` are the checks that the model is told of. */
  open(runtime: ThreadRuntime, turnId: TurnId, gate: Gate, signal: AbortSignal, planned: Check[]): TurnContext {
    const { store, feed, timeline, permissions, sandbox, secrets, trackers, journals, receipts } = this.#needs
    const [{ id: threadId, projectId, cwd }, { commands, viewCommands }, { warrantHome }] = [
      runtime.thread,
      runtime,
      sandbox,
    ]
    const place = { threadId, turnId }
    const changes = this.#followChanges(runtime, place, gate, signal)
    const common = {
      ...{ warrantHome, signal, gate, commands, changes },
      systemFolders: sandbox.backend?.systemFolders ?? [],
      secrets: secrets.of(threadId),
      show: <Body extends ItemBody>(body: Body) => timeline.start(place, body),
    }
    const forChecks: CheckContext = {
      ...{ ...common, ...place, projectId, store, viewCommands },
      root: changes.projectRoot,
      environment: sandbox.environment,
      tracker: trackers.of(changes.projectRoot),
      records: new CheckRecords(warrantHome, threadId),
      granted: () => permissions.namesGranted(runtime.thread),
    }
    const checks = new TurnChecks(feed, runtime, forChecks, planned, receipts.complete(threadId))
    const tools: ToolContext = {
      ...common,
      cwd,
      images: warrantHome.images(threadId),
      resultBytes: limits.toolResult,
      checks: checks.modelRuns,
      journal: (write) => journals.use({ kind: 'patch', threadId }, write),
    }
    return { place, changes, checks, tools }
  }
}
