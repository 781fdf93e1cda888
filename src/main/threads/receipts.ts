import { join } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import type { Turn } from '../../shared/threads.ts'
import { RepositoryWatch } from '../changes/repositories/watch.ts'
import { Snapshot } from '../changes/snapshots/snapshot.ts'
import { relativeTo } from '../changes/tracking/groups.ts'
import { noteHead, receiptFor, type Closing } from '../evidence/receipt.ts'
import type { Services } from './services.ts'
import { catchUpWithFiles, recordVerdict } from './verdicts.ts'

/** Stores a turn that has ended. */
export function saveTurn({ store, feed }: Pick<Services, 'store' | 'feed'>, threadId: ThreadId, turn: Turn): void {
  store.turns.save(turn)
  feed.thread(threadId, { type: 'turn/changed', turn })
}

/** Stores a turn with a receipt that is new, and so may be the thread's verdict. */
export function saveReceipt(
  services: Pick<Services, 'store' | 'feed' | 'trackers'>,
  threadId: ThreadId,
  turn: Turn,
): void {
  services.store.transaction(() => {
    saveTurn(services, threadId, turn)
    recordVerdict(services, threadId, turn)
    catchUpWithFiles(services, threadId)
  })
}

/** Has whoever needs a turn's receipt wait for `work`, which stores it. */
export function settle({ settling }: Services, turnId: TurnId, work: Promise<unknown>): Promise<unknown> {
  const settled = work.catch(() => {}).finally(() => settling.delete(turnId))
  settling.set(turnId, settled)
  return settled
}

/** What a command that was cut off may have done is uncertain, since the user has had the folder meanwhile. */
export async function settleOrphan(
  services: Services,
  threadId: ThreadId,
  turn: Turn,
  written = new Map<string, boolean>(),
): Promise<void> {
  const { store, trackers } = services
  const closing: Closing = { trees: {}, failures: new Map(), outside: [], git: null, findings: null }
  const cutOff = store.items.hasCutOffCommand(turn.id)
  const catchUp = async (root: string, last: Snapshot): Promise<void> => {
    closing.trees[root] = last.tree
    if (!cutOff && written.size === 0) return
    const snapshots = trackers.snapshotRepositories.of(root)
    const now = await snapshots.capture({
      owner: turn.id,
      thorough: true,
      include: [...written.keys()].map((file) => relativeTo(root, file)),
    })
    const edits = (await snapshots.diff(last, now)).filter(({ path }) => cutOff || written.has(join(root, path)))
    closing.trees[root] = now.tree
    store.transaction(() => {
      for (const edit of edits) {
        const certain = written.get(join(root, edit.path)) ?? false
        store.edits.add({
          ...edit,
          owner: turn.id,
          turnId: turn.id,
          root,
          certain,
          incidental: edit.ignored && !certain,
        })
      }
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
  const snapshots = trackers.snapshotRepositories.of(store.threads.rootOf(store.threads.get(threadId)))
  const where = { snapshots, owner: turn.id, roots: () => [], nested: () => [] }
  const watch = await RepositoryWatch.resume(where).catch(() => null)
  closing.git = watch && { changes: await watch.finish({ background: cutOff }), failures: watch.failures }
  await noteHead(services, threadId)
  saveReceipt(services, threadId, { ...turn, ...(await receiptFor(services, threadId, turn.id, closing)) })
  await watch?.release()
}

/** Gives a receipt to the turns that a crash or a full disk left without, and waits for any that is on its way. */
export async function settleOrphans(services: Services, threadId: ThreadId): Promise<void> {
  const { store, settling } = services
  await services.journals.settle()
  const settled = store.turns.withoutReceipt(threadId).map(async ({ instance, threadId: _same, ...turn }) => {
    if (instance !== store.instances.self && store.instances.isAlive(instance)) return
    await (settling.get(turn.id) ?? settle(services, turn.id, settleOrphan(services, threadId, turn)))
  })
  await Promise.all(settled)
}
