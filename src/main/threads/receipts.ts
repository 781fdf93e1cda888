import { messageOf } from '../../shared/errors.ts'
import { ReceiptSummary, type CheckSettings, type Receipt } from '../../shared/evidence.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import { limits } from '../../shared/limits.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import { listOf } from '../../shared/wording.ts'
import type { Store } from '../store/store.ts'
import { headOf } from '../workspace/changes/repository.ts'
import { definesChecks, isTestFile } from '../workspace/checks/paths.ts'
import { Snapshot } from '../workspace/snapshots/shadow.ts'
import { byFolder, relativeTo, shownPath } from '../workspace/tracking/groups.ts'
import type { Trees, TurnChanges } from '../workspace/tracking/turn-changes.ts'
import { isCurrent, judge, latestOf } from '../workspace/tracking/verdict.ts'
import type { Check } from '../workspace/tracking/witness.ts'
import type { Services } from './workbench.ts'

type Note = Receipt['notes'][number]

/** A thread's own checks run in its folder, and the project's at the top. One that only plans or explores has none. */
export function checksOf(store: Store, thread: Thread): CheckSettings & { checks: Check[] } {
  const looksOnly = thread.planning || thread.parent?.role === 'explorer'
  const settings = (!looksOnly && (thread.checks ?? store.projects.get(thread.projectId).checks)) || {
    commands: [],
    commit: false,
  }
  const cwd = thread.checks ? thread.cwd : store.threads.rootOf(thread)
  return { ...settings, checks: settings.commands.map((command) => ({ command, cwd })) }
}

type Receipted = Pick<Turn, 'undo'> & { receipt: Receipt }

/** All that a receipt needs beyond what is stored. */
interface Closing {
  trees: Trees
  failures: Map<string, string>
  outside: string[]
  commit: string | null
}

const note = (kind: Note['kind'], lead: string, names: string[]): Note[] =>
  names.length > 0 ? [{ kind, text: `${lead}: ${listOf(names, 8)}` }] : []

async function receiptFor(
  { store, ledgers, lists }: Services,
  threadId: ThreadId,
  turnId: TurnId,
  closing: Closing,
): Promise<Receipted> {
  const { trees, failures, commit } = closing
  const thread = store.threads.get(threadId)
  const required = checksOf(store, thread).commands
  const root = store.threads.rootOf(thread)
  store.edits.doubtShared(turnId)
  const edits = store.edits.ofTurn(turnId)
  const list = await lists.ofEdits(byFolder(ledgers.shadows, edits), root).catch((error: unknown) => {
    failures.set(root, messageOf(error))
    return null
  })
  const files = list?.files ?? []
  const listed = files.flatMap(({ path, renamedFrom }) => (renamedFrom ? [renamedFrom, path] : [path]))
  const changed =
    list && list.total === files.length
      ? listed.toSorted()
      : [...new Set(edits.map((edit) => shownPath(root, edit)))].toSorted()
  const runs = store.runs.of(turnId)
  const unsandboxed = store.items.unsandboxedIn(turnId).map((command) => `ran ${command.slice(0, 120)}`)

  const receipt: Receipt = {
    ...judge({
      runs,
      trees,
      required,
      changed: changed.length > 0 || store.turns.get(turnId).kind !== 'work',
      captured: failures.size === 0,
    }),
    snapshot: trees[root] ?? null,
    changed: changed.slice(0, limits.listedFiles),
    changedCount: list?.total ?? changed.length,
    added: list?.added ?? 0,
    removed: list?.removed ?? 0,
    checks: latestOf(runs).map((run) => ({
      itemId: run.itemId,
      command: run.command,
      folder: relativeTo(root, run.cwd),
      exitCode: run.exitCode,
      current: failures.size === 0 && isCurrent(run, trees),
      required: run.checks.some(({ configured }) => configured !== null),
    })),
    notes: [
      ...note('tests', 'Tests were changed', changed.filter(isTestFile)),
      ...note('definitions', 'What defines the checks was changed', changed.filter(definesChecks)),
      ...note(
        'uncertain',
        'These changes may not be this turn’s',
        files.filter(({ certain }) => !certain).map(({ path }) => path),
      ),
      ...note('outside', 'Outside the sandbox', [...new Set([...unsandboxed, ...closing.outside])]),
      ...note(
        'masked',
        'Only part of these counted, since the exit code is not every check’s',
        runs.filter(({ partial }) => partial).map(({ command }) => command),
      ),
      ...(commit ? [{ kind: 'commit', text: commit } satisfies Note] : []),
      ...[...failures].map(([folder, cause]): Note => ({
        kind: 'snapshot',
        text: `No snapshot of ${folder}, so its changes may be missing: ${cause}`,
      })),
    ],
  }
  return { receipt, undo: changed.length > 0 ? 'ready' : 'none' }
}

async function receiptOn(
  services: Services,
  threadId: ThreadId,
  changes: TurnChanges,
  trees: Trees,
): Promise<Receipted> {
  const [before, after] = changes.headBefore ? await Promise.all([changes.headBefore, headOf(changes.projectRoot)]) : []
  const moved = after?.revision && after.revision !== before?.revision
  const commit = moved ? `${after.branch ?? 'HEAD'} moved to ${after.revision?.slice(0, 10)} during the turn.` : null
  return receiptFor(services, threadId, changes.keeper, {
    trees,
    failures: changes.failures,
    outside: [...changes.outside],
    commit,
  })
}

export async function receiptSoFar(services: Services, threadId: ThreadId, changes: TurnChanges): Promise<Receipted> {
  return receiptOn(services, threadId, changes, await changes.trees())
}

export async function finalReceipt(
  services: Services,
  threadId: ThreadId,
  changes: TurnChanges,
  closed: Promise<Trees>,
): Promise<Receipted> {
  // A turn that only talked need not wait for the folder's first snapshot.
  if (changes.headBefore || changes.hasBackground()) return receiptOn(services, threadId, changes, await closed)
  return receiptFor(services, threadId, changes.keeper, {
    trees: {},
    failures: new Map(),
    outside: [...changes.outside],
    commit: null,
  })
}

/** Stores a turn that has ended. The sidebar shows the latest receipt. */
export function saveTurn({ store, feed }: Pick<Services, 'store' | 'feed'>, threadId: ThreadId, turn: Turn): void {
  store.transaction(() => {
    store.turns.save(turn)
    feed.thread(threadId, { type: 'turn/changed', turn })
    if (turn.receipt && store.turns.latest(threadId)?.id === turn.id)
      feed.updateThread(threadId, { receipt: ReceiptSummary.parse(turn.receipt) })
  })
}

/** Has whoever needs a turn's receipt wait for `work`, which stores it. */
export function settle({ settling }: Services, turnId: TurnId, work: Promise<unknown>): Promise<unknown> {
  const settled = work.catch(() => {}).finally(() => settling.delete(turnId))
  settling.set(turnId, settled)
  return settled
}

/** What a command that was cut off may have done is uncertain, since the user has had the folder meanwhile. */
async function settleOrphan(services: Services, threadId: ThreadId, turn: Turn): Promise<void> {
  const { store, ledgers } = services
  const closing: Closing = { trees: {}, failures: new Map(), outside: [], commit: null }
  const cutOff = store.items.hasCutOffCommand(turn.id)
  const catchUp = async (root: string, last: Snapshot): Promise<void> => {
    closing.trees[root] = last.tree
    if (!cutOff) return
    const shadow = ledgers.shadows.of(root)
    const now = await shadow.capture({ keeper: turn.id, thorough: true })
    const edits = await shadow.diff(last, now)
    closing.trees[root] = now.tree
    store.transaction(() => {
      for (const edit of edits) store.edits.add({ ...edit, keeper: turn.id, turnId: turn.id, root, certain: false })
      store.edits.saveCheckpoint(turn.id, root, now)
    })
  }
  await Promise.all(
    store.edits
      .checkpoints(turn.id)
      .map(({ root, snapshot }) =>
        catchUp(root, Snapshot.parse(snapshot)).catch((error: unknown) => closing.failures.set(root, messageOf(error))),
      ),
  )
  saveTurn(services, threadId, { ...turn, ...(await receiptFor(services, threadId, turn.id, closing)) })
}

/** Gives a receipt to the turns that a crash or a full disk left without, and waits for any that is on its way. */
export async function settleOrphans(services: Services, threadId: ThreadId): Promise<void> {
  const { store, settling } = services
  const settled = store.turns.withoutReceipt(threadId).map(async ({ owner, threadId: _same, ...turn }) => {
    if (owner !== store.owners.self && store.owners.isAlive(owner)) return
    await (settling.get(turn.id) ?? settle(services, turn.id, settleOrphan(services, threadId, turn)))
  })
  await Promise.all(settled)
}
