import { messageOf, Refusal } from '../../shared/errors.ts'
import { newId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import { unprotectedFor } from '../access/unprotected.ts'
import type { Ending } from '../agent/agent.ts'
import { TurnChanges } from '../changes/tracking/turn-changes.ts'
import type { CheckContext } from '../evidence/context.ts'
import { finalReceipt } from '../evidence/receipt.ts'
import { CheckRecords } from '../evidence/records.ts'
import { checkFolder } from '../threads/folder.ts'
import { saveReceipt, settle, settleOrphans } from '../threads/receipts.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Services } from '../threads/services.ts'
import type { Place } from '../threads/timeline.ts'
import { catchUpWithFiles } from '../threads/verdicts.ts'
import type { ToolContext } from '../tools/tool.ts'
import { commitIfVerified } from './auto-commit.ts'
import { TurnChecks } from './checks.ts'
import type { TurnConfiguration } from './configuration.ts'
import { prepareModelWork, type ModelInput, type ModelWork } from './model-turn.ts'
import { setUpWorktree } from './set-up.ts'
import type { Slot } from './slots.ts'

/** The reason with which a turn's signal is aborted. */
export class Halt extends Error {
  readonly status: 'stopped' | 'interrupted'

  constructor(status: Halt['status']) {
    super(`The turn was ${status}.`)
    this.status = status
  }
}

/** A turn that Warrant runs without the model. */
export interface Job {
  kind: 'checks' | 'landing'
  run(turn: { place: Place; signal: AbortSignal; checks: TurnChecks }): Promise<Ending>
}

export type TurnInput = ModelInput | Job

export const BUSY = 'This thread is already running a turn. Wait for it, or stop it.'

interface Begun {
  turn: Turn
  work: ModelWork | Job
  gate: Gate
  signal: AbortSignal
}

/** Stores the turn and its message, or throws and stores nothing. */
export async function beginTurn(
  services: Services,
  runtime: ThreadRuntime,
  input: TurnInput,
  configure: () => Promise<TurnConfiguration>,
  signal: AbortSignal,
): Promise<Begun> {
  const { store, feed } = services
  const id = newId(TurnId)
  const gate = runtime.gateFor(id, signal)
  await checkFolder(services, runtime.thread)
  let model = ''
  let storeWork: (turn: Turn, before: Thread) => Begun['work']
  if ('run' in input) {
    storeWork = () => input
  } else {
    const configuration = await configure()
    model = configuration.model.name
    storeWork = await prepareModelWork(services, runtime, configuration, gate, input)
  }

  const kind = 'run' in input || input.kind === 'compact' ? input.kind : 'work'
  const turn: Turn = {
    id,
    kind,
    status: 'running',
    error: null,
    model,
    usage: NO_USAGE,
    receipt: null,
    undo: 'none',
    startedAt: Date.now(),
    endedAt: null,
  }
  return store.transaction(() => {
    const before = runtime.thread
    if (before.state === 'running') throw new Refusal(BUSY)
    store.turns.add(before.id, store.instances.claim(), turn)
    feed.thread(before.id, { type: 'turn/changed', turn })
    feed.updateThread(before.id, { state: 'running', updatedAt: turn.startedAt })
    return { turn, work: storeWork(turn, before), gate, signal }
  })
}

function followChanges(
  { store, trackers, journals, permissions }: Services,
  runtime: ThreadRuntime,
  { turn, gate, signal }: Begun,
): TurnChanges {
  const { id: threadId } = runtime.thread
  function writable(): string[] {
    const { thread } = runtime
    return permissions
      .grantsOf(thread)
      .filter(({ access }) => access === 'write' || permissions.modeOf(thread) === 'full-access')
      .map(({ path }) => path)
  }
  const projectRoot = store.threads.rootOf(runtime.thread)
  const hasBackground = (): boolean => runtime.commands.inBackground
  return new TurnChanges({
    store,
    trackers,
    journals,
    gate,
    unprotected: () => unprotectedFor(store, runtime.thread),
    threadId,
    turnId: turn.id,
    projectRoot,
    temporary: runtime.commands.confinement.temporary,
    writable,
    hasBackground,
    signal,
  })
}

function checksFor(
  services: Services,
  runtime: ThreadRuntime,
  { turn, work, gate, signal }: Begun,
  changes: TurnChanges,
): TurnChecks {
  const { store, feed, timeline, sandbox, trackers, permissions } = services
  const { id: threadId, projectId } = runtime.thread
  const place = { threadId, turnId: turn.id }
  const root = changes.projectRoot
  const context: CheckContext = {
    ...{ ...place, projectId, store, root, signal, gate, changes },
    home: sandbox.home,
    environment: sandbox.environment,
    systemFolders: sandbox.backend?.systemFolders ?? [],
    commands: runtime.commands,
    viewCommands: runtime.viewCommands,
    secrets: services.secrets.of(threadId),
    tracker: trackers.of(root),
    records: new CheckRecords(sandbox.home, threadId),
    granted: () => permissions.namesGranted(runtime.thread),
    show: (body) => timeline.start(place, body),
  }
  return new TurnChecks(
    feed,
    runtime,
    context,
    'recorder' in work ? work.checks : [],
    settleOrphans(services, threadId),
  )
}

async function perform(
  services: Services,
  runtime: ThreadRuntime,
  { turn, work }: Begun,
  checks: TurnChecks,
  slot: Slot,
): Promise<Ending> {
  const { home, systemFolders, signal, gate, commands, changes, show, threadId } = checks.context
  const context: ToolContext = {
    ...{ home, systemFolders, signal, gate, commands, changes, show },
    cwd: runtime.thread.cwd,
    images: home.images(threadId),
    resultBytes: limits.toolResult,
    checks: checks.modelRuns,
    secrets: checks.context.secrets,
    journal: (write) => services.journals.use({ kind: 'patch', threadId }, write),
  }
  const place = { threadId, turnId: turn.id }
  const setUp = () => setUpWorktree(services, place, context)
  if (turn.kind !== 'compact') await setUp()
  if (!('recorder' in work)) return work.run({ place, signal, checks })
  const ending = await work.run({ context, slot, setUp, verify: () => checks.afterAnswer(work.checksAnyway) })
  if (turn.kind === 'work' && ending.status === 'completed') await commitIfVerified(services, place, checks, context)
  return ending
}

/** Runs a turn to its end, and stores that with its receipt. `onEnd` comes just before anyone hears of it. */
export async function runTurn(
  services: Services,
  runtime: ThreadRuntime,
  begun: Begun,
  onEnd: () => void,
): Promise<Turn> {
  const { turn, work, signal } = begun
  const threadId = runtime.thread.id
  let audit: (() => Promise<void>) | undefined
  let changes: TurnChanges | undefined
  let checks: TurnChecks | undefined
  let ending: Pick<Turn, 'status' | 'error'>
  const slot = services.slots.slotFor(signal, (waiting) => services.feed.updateThread(threadId, { waiting }))
  try {
    await slot.take()
    audit = runtime.beginTurn(turn.id)
    changes = followChanges(services, runtime, begun)
    runtime.protection = changes.protection
    checks = checksFor(services, runtime, begun, changes)
    ending = await perform(services, runtime, begun, checks, slot)
  } catch (error) {
    const reason: unknown = signal.aborted ? signal.reason : error
    ending =
      reason instanceof Halt ? { status: reason.status, error: null } : { status: 'failed', error: messageOf(reason) }
  }

  slot.leave()
  runtime.protection = { paths: runtime.protection.paths }
  const closed = changes?.close()
  runtime.later(closed)
  // Where the store cannot be written, the turn gets its receipt as a crashed one does.
  const receipt =
    changes && closed && turn.kind !== 'compact'
      ? finalReceipt(services, threadId, changes, closed, checks?.marked ?? null).catch(() => null)
      : null
  // Stop does not wait for a snapshot.
  const late = signal.aborted
  const receipted = late ? null : await receipt
  runtime.cancelChecks = null
  onEnd()
  const counted = 'recorder' in work ? work.recorder.turn : turn
  const unread = services.approvals.attended && !runtime.thread.parent && !signal.aborted
  const ended = services.recovery.end(threadId, { ...counted, ...ending, ...receipted, endedAt: Date.now() }, unread)
  if (late && receipt) {
    const saved = receipt.then((found) => saveReceipt(services, threadId, { ...ended, ...found }))
    runtime.later(settle(services, turn.id, saved))
  } else if (ended.receipt) catchUpWithFiles(services, threadId)
  // Without a receipt, the record of git's state is left for whoever makes one.
  const release = async (): Promise<void> => {
    await services.settling.get(turn.id)
    if (turn.kind === 'compact' || services.store.turns.get(turn.id).receipt) await changes?.repositories.release()
  }
  runtime.later(release())
  runtime.later(audit?.())
  return ended
}
