import { messageOf, Refusal } from '../../shared/errors.ts'
import { newId, TurnId } from '../../shared/ids.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Gate } from '../access/gate.ts'
import type { Ending } from '../agent/agent.ts'
import { isFolder } from '../sandbox/paths.ts'
import { covers } from '../sandbox/policy.ts'
import { TurnChanges } from '../workspace/tracking/turn-changes.ts'
import { Witness, type Check } from '../workspace/tracking/witness.ts'
import { prepareModelWork, type Equipment, type ModelInput, type ModelWork } from './model-work.ts'
import { checksOf, finalReceipt, saveTurn, settle, settleOrphans } from './receipts.ts'
import { Verification } from './verification.ts'
import type { Services, Workbench } from './workbench.ts'

/** The reason with which a turn's signal is aborted. */
export class Halt extends Error {
  readonly status: 'stopped' | 'interrupted'

  constructor(status: Halt['status']) {
    super(`The turn was ${status}.`)
    this.status = status
  }
}

/** `checks` are run without the model, beside the required ones. */
export type TurnInput = ModelInput | { kind: 'checks'; checks: Check[] }

export const BUSY = 'This thread is already running a turn. Wait for it, or stop it.'

interface Begun {
  turn: Turn
  work: ModelWork | Check[]
  gate: Gate
  signal: AbortSignal
}

async function checkFolder({ permissions }: Services, thread: Thread): Promise<void> {
  if (!(await isFolder(thread.cwd)))
    throw new Refusal(`The folder ${thread.cwd} is missing. Put it back, or open it in its new place.`)
  if (!covers(permissions.grantsOf(thread), { path: thread.cwd, access: 'read' })) {
    throw new Refusal(`${thread.cwd} is not granted. Open the folder again to grant it.`)
  }
}

/** Stores the turn and its message, or throws and stores nothing. */
export async function beginTurn(
  services: Services,
  bench: Workbench,
  input: TurnInput,
  equip: () => Promise<Equipment>,
  signal: AbortSignal,
): Promise<Begun> {
  const { store, feed } = services
  const id = newId(TurnId)
  const gate = bench.gateFor(id, signal)
  await checkFolder(services, bench.thread)
  let model = ''
  let storeWork: (turn: Turn, before: Thread) => Begun['work']
  if (input.kind === 'checks') {
    storeWork = () => input.checks
  } else {
    const equipment = await equip()
    model = equipment.model.name
    storeWork = await prepareModelWork(services, bench, equipment, gate, input)
  }

  const kind = input.kind === 'checks' || input.kind === 'compact' ? input.kind : 'work'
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
    const before = bench.thread
    if (before.state === 'running') throw new Refusal(BUSY)
    store.turns.add(before.id, store.owners.claim(), turn)
    feed.thread(before.id, { type: 'turn/changed', turn })
    feed.updateThread(before.id, {
      state: 'running',
      updatedAt: turn.startedAt,
      ...(kind !== 'compact' && { receipt: null }),
    })
    return { turn, work: storeWork(turn, before), gate, signal }
  })
}

function followChanges(
  { store, ledgers, permissions }: Services,
  bench: Workbench,
  { turn, signal }: Begun,
): TurnChanges {
  const { id: threadId, projectId } = bench.thread
  function writable(): string[] {
    const { thread } = bench
    return permissions
      .grantsOf(thread)
      .filter(({ access }) => access === 'write' || thread.mode === 'full-access')
      .map(({ path }) => path)
  }
  const projectRoot = store.projects.get(projectId).path
  const hasBackground = (): boolean => bench.commands.inBackground
  return new TurnChanges({
    store,
    ledgers,
    threadId,
    turnId: turn.id,
    projectRoot,
    temporary: bench.commands.confinement.temporary,
    writable,
    hasBackground,
    signal,
  })
}

async function perform(
  services: Services,
  bench: Workbench,
  { turn, work, gate, signal }: Begun,
  changes: TurnChanges,
): Promise<Ending> {
  const { store, sandbox } = services
  const { id: threadId, cwd } = bench.thread
  const context = {
    cwd,
    home: sandbox.home,
    images: sandbox.home.images(threadId),
    systemFolders: sandbox.backend?.systemFolders ?? [],
    signal,
    gate,
    commands: bench.commands,
    changes,
    witness: new Witness(store, turn.id, changes, () => checksOf(store, bench.thread).checks),
  }
  const verification = new Verification(services, { threadId, turnId: turn.id }, context)
  if (Array.isArray(work)) return verification.rerun(work)
  const ending = await work.run(context, () => verification.require())
  if (turn.kind === 'work' && ending.status === 'completed') await verification.commitIfWanted()
  return ending
}

/** Runs a turn to its end, and stores that with its receipt. `onEnd` comes just before anyone hears of it. */
export async function runTurn(services: Services, bench: Workbench, begun: Begun, onEnd: () => void): Promise<Turn> {
  const { turn, work, signal } = begun
  const threadId = bench.thread.id
  let audit: (() => Promise<void>) | undefined
  let changes: TurnChanges | undefined
  let ending: Pick<Turn, 'status' | 'error'>
  try {
    audit = await bench.beginTurn(turn.id)
    bench.later(settleOrphans(services, threadId))
    changes = followChanges(services, bench, begun)
    ending = await perform(services, bench, begun, changes)
  } catch (error) {
    const reason: unknown = signal.aborted ? signal.reason : error
    ending =
      reason instanceof Halt ? { status: reason.status, error: null } : { status: 'failed', error: messageOf(reason) }
  }

  const closed = changes?.close()
  bench.later(closed)
  // Where the store cannot be written, the turn gets its receipt as a crashed one does.
  const receipt =
    changes && closed && turn.kind !== 'compact'
      ? finalReceipt(services, threadId, changes, closed).catch(() => null)
      : null
  // Stop does not wait for a snapshot.
  const late = signal.aborted
  const receipted = late ? null : await receipt
  onEnd()
  const counted = Array.isArray(work) ? turn : work.recorder.turn
  const ended = services.recovery.end(threadId, {
    ...counted,
    ...ending,
    ...receipted,
    endedAt: Date.now(),
  })
  if (late)
    bench.later(
      receipt &&
        settle(
          services,
          turn.id,
          receipt.then((found) => saveTurn(services, threadId, { ...ended, ...found })),
        ),
    )
  bench.later(audit?.())
  return ended
}
