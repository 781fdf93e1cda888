import { join } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import type { Turn } from '../../shared/threads.ts'
import type { ChangeLists } from '../changes/diffs/lists.ts'
import { RepositoryWatch } from '../changes/repositories/watch.ts'
import { Snapshot } from '../changes/snapshots/snapshot.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import { relativeTo } from '../changes/tracking/groups.ts'
import type { TurnChanges, Trees } from '../changes/tracking/turn-changes.ts'
import { receiptFor, recordHead, type Closing } from '../evidence/receipt.ts'
import type { Findings } from '../evidence/records.ts'
import type { Journals } from '../journal/journals.ts'
import type { Store } from '../store/store.ts'
import type { Verdicts } from './verdicts.ts'

/** Gives each turn its receipt: as it ends, a moment after a stop, or later for one that a crash cut off. */
export function createReceipts(
  store: Store,
  verdicts: Verdicts,
  snapshotRepositories: SnapshotRepositories,
  lists: ChangeLists,
  journals: Journals,
) {
  /** The receipts that are being computed for turns that have ended. */
  const pending = new Map<string, Promise<unknown>>()

  async function compute(threadId: ThreadId, changes: TurnChanges, closed: Promise<Trees>, findings: Findings | null) {
    // A turn that only talked need not wait for the folder's first snapshot.
    const background = changes.hasBackground()
    const looks = changes.mayHaveWritten || background || findings !== null
    const trees = looks ? await closed : {}
    const { repositories } = changes
    const [inGit] = await Promise.all([
      repositories.finish({ background }),
      changes.mayHaveWritten && recordHead(store, threadId),
    ])
    return receiptFor(store, lists, snapshotRepositories, threadId, changes.owner, {
      trees,
      failures: looks ? changes.failures : new Map(),
      outside: [...changes.outside],
      git: looks ? { changes: inGit, failures: repositories.failures } : null,
      findings,
    })
  }

  /** Stores a turn with a receipt that is new, and so may be the thread's verdict. */
  function save(threadId: ThreadId, turn: Turn): void {
    store.transaction(() => {
      store.turns.save(threadId, turn)
      verdicts.record(threadId, turn)
    })
  }

  /** Has whoever needs a turn's receipt wait for `work`, which stores it. */
  function expect(turnId: TurnId, work: Promise<unknown>): Promise<unknown> {
    const settled = work.catch(() => {}).finally(() => pending.delete(turnId))
    pending.set(turnId, settled)
    return settled
  }

  /** What a command that was cut off may have done is uncertain, since the user has had the folder meanwhile. */
  async function recover(threadId: ThreadId, turn: Turn, written = new Map<string, boolean>()): Promise<void> {
    const closing: Closing = { trees: {}, failures: new Map(), outside: [], git: null, findings: null }
    const cutOff = store.items.hasCutOffCommand(turn.id)
    async function catchUp(root: string, last: Snapshot): Promise<void> {
      closing.trees[root] = last.tree
      if (!cutOff && written.size === 0) return
      const snapshots = snapshotRepositories.of(root)
      const include = [...written.keys()].map((file) => relativeTo(root, file))
      const now = await snapshots.capture({ owner: turn.id, thorough: true, include })
      const edits = (await snapshots.diff(last, now)).filter(({ path }) => cutOff || written.has(join(root, path)))
      closing.trees[root] = now.tree
      store.transaction(() => {
        for (const edit of edits) {
          const certain = written.get(join(root, edit.path)) ?? false
          const incidental = edit.ignored && !certain
          store.edits.add({ ...edit, owner: turn.id, turnId: turn.id, root, certain, incidental })
        }
        store.edits.saveCheckpoint(turn.id, root, now)
      })
    }
    const caughtUp = store.edits
      .checkpoints(turn.id)
      .map(({ root, snapshot }) =>
        catchUp(root, Snapshot.parse(snapshot)).catch((error: unknown) => closing.failures.set(root, messageOf(error))),
      )
    await Promise.all(caughtUp)
    const snapshots = snapshotRepositories.of(store.threads.rootById(threadId))
    const where = { snapshots, owner: turn.id, roots: () => [], nested: () => [] }
    const watch = await RepositoryWatch.resume(where).catch(() => null)
    closing.git = watch && { changes: await watch.finish({ background: cutOff }), failures: watch.failures }
    await recordHead(store, threadId)
    save(threadId, { ...turn, ...(await receiptFor(store, lists, snapshotRepositories, threadId, turn.id, closing)) })
    await watch?.release()
  }

  /** Gives a receipt to the turns that a crash or a full disk left without, and waits for any that is on its way. */
  async function complete(threadId: ThreadId): Promise<void> {
    await journals.settle()
    const settled = store.turns.withoutReceipt(threadId).map(async ({ instance, ...turn }) => {
      if (instance !== store.instances.self && store.instances.isAlive(instance)) return
      await (pending.get(turn.id) ?? expect(turn.id, recover(threadId, turn)))
    })
    await Promise.all(settled)
  }

  return { pending, compute, save, expect, recover, complete }
}

export type Receipts = ReturnType<typeof createReceipts>
