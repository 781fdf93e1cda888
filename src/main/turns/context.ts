import path from 'node:path'
import type { TurnId } from '../../shared/ids.ts'
import type { ItemBody } from '../../shared/items.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import type { Permissions } from '../access/permissions.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import { TurnChanges } from '../changes/tracking/turn-changes.ts'
import type { CheckContext } from '../evidence/context.ts'
import type { Check } from '../evidence/plan.ts'
import { CheckRecords } from '../evidence/records.ts'
import type { Journals } from '../journal/journals.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Store } from '../store/store.ts'
import type { Receipts } from '../threads/receipts.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Place, Timeline } from '../threads/timeline.ts'
import { KnownFiles } from '../tools/known-files.ts'
import type { ToolContext } from '../tools/tool.ts'
import { TurnChecks } from './checks.ts'

/** What a running turn works with. */
export interface TurnContext {
  place: Place
  changes: TurnChanges
  checks: TurnChecks
  tools: ToolContext
}

/** Starts following a turn's changes, and puts together what its tools and checks need. */
export function createTurnContexts(
  store: Store,
  timeline: Timeline,
  permissions: Permissions,
  { warrantHome, environment }: Sandbox,
  trackers: ChangeTrackers,
  journals: Journals,
  receipts: Receipts,
) {
  const writableBy = (thread: Thread): string[] =>
    permissions
      .grantsOf(thread)
      .filter(({ access }) => access === 'write' || permissions.modeOf(thread) === 'full-access')
      .map(({ path }) => path)

  /** `planned` are the checks that the model is told of. */
  function open(
    runtime: ThreadRuntime,
    turnId: TurnId,
    gate: Gate,
    signal: AbortSignal,
    planned: Check[],
  ): TurnContext {
    const { id: threadId, thread, root, commands, viewCommands, secrets } = runtime
    const place = { threadId, turnId }
    const changes = new TurnChanges({
      ...{ store, trackers, journals, gate, threadId, turnId, signal },
      writable: () => writableBy(runtime.thread),
      unprotected: () => permissions.unprotectedFor(runtime.thread),
      projectRoot: root,
      temporary: commands.threadSandbox.temporary,
      hasBackground: () => commands.inBackground,
    })
    const common = {
      ...{ warrantHome, signal, gate, commands, changes, secrets },
      show: <Body extends ItemBody>(body: Body) => timeline.start(place, body),
    }
    const forChecks: CheckContext = {
      ...{ ...common, ...place, projectId: thread.projectId, store, viewCommands, root, environment },
      tracker: trackers.of(root),
      records: new CheckRecords(warrantHome, threadId),
      granted: () => permissions.namesGranted(runtime.thread),
    }
    const checks = new TurnChecks(runtime, forChecks, planned, receipts.complete(threadId))
    const tools: ToolContext = {
      ...common,
      cwd: thread.cwd,
      images: warrantHome.images(threadId),
      known: new KnownFiles(path.join(warrantHome.thread(threadId), 'known-files')),
      resultBytes: limits.toolResult,
      checks: checks.modelRuns,
      journal: (write) => journals.use({ kind: 'patch', threadId }, write),
    }
    return { place, changes, checks, tools }
  }

  return { open }
}

export type TurnContexts = ReturnType<typeof createTurnContexts>
