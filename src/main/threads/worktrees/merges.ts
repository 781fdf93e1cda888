import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { listOf } from '../../../shared/wording.ts'
import type { LandMethod } from '../../../shared/worktrees.ts'
import { settleEdits } from '../../evidence/old-files.ts'
import type { Decider } from '../../journal/journals.ts'
import { catchUp } from '../../worktrees/catch-up.ts'
import { land, type Order } from '../../worktrees/land.ts'
import { hasHappened, type Landed, Outcome } from '../../worktrees/outcome.ts'
import { ownChanges } from '../../worktrees/own-changes.ts'
import type { Writer } from '../../worktrees/writer.ts'
import { refuseIfArchived } from '../folder.ts'
import type { Services } from '../services.ts'
import { syncWorktree } from '../worktree-upkeep.ts'
import { checkoutOf, writableCheckoutOf, writingFor } from './worktrees.ts'

// What the user's landing and a parent's merge of its child have in common.

/** A thread's worktree as it is recorded now, and where it lands. */
export function placeOf(services: Services, threadId: ThreadId) {
  const thread = services.store.threads.get(threadId)
  if (!thread.worktree) throw new Refusal('This thread has no worktree: its changes are in the folder already.')
  refuseIfArchived(thread)
  return { thread, worktree: thread.worktree, checkout: writableCheckoutOf(services, thread) }
}

/** The thread's own changes, but for those to the files `except`. */
export async function changesOf(services: Services, threadId: ThreadId, except = new Set<string>()) {
  const { worktree, checkout } = placeOf(services, threadId)
  const snapshots = services.trackers.snapshotRepositories.of(worktree.path)
  const edits = (await ownChanges(checkout, worktree, snapshots)).filter(({ path }) => !except.has(path))
  const list = await services.lists.ofEdits(
    [{ snapshots, edits: edits.map((edit) => ({ ...edit, certain: true })) }],
    worktree.path,
  )
  return { ...list, paths: edits.map(({ path }) => path) }
}

/** All that follows a landing or a catch-up whose files are written. */
async function record(services: Services, { threadId, worktree, landed, tookIn }: Outcome): Promise<void> {
  const { store, feed } = services
  const thread = store.threads.find(threadId)
  if (!thread) return
  store.transaction(() => {
    feed.updateThread(threadId, { worktree })
    if (tookIn)
      store.pendingNotices.add(threadId, 'Other people’s changes were merged into your files. Read before you edit.')
    if (landed) settleEdits(store, threadId, null)
  })
  await syncWorktree(services, threadId)
  if (landed?.revision && thread.parent) await syncWorktree(services, thread.parent.id)
}

/** Finds out what became of a landing or a catch-up that was cut off in its last step, and finishes it. */
export const landingsIn = (services: Services): Decider => ({
  async happened(note) {
    const outcome = Outcome.parse(note)
    const thread = services.store.threads.find(outcome.threadId)
    return thread ? hasHappened(checkoutOf(services, thread), outcome) : false
  },
  finish: (note) => record(services, Outcome.parse(note)),
})

/** Merges what the work will land on into the worktree, with any conflicts marked. Returns those. */
export function mergeIn(services: Services, threadId: ThreadId, method: LandMethod): Promise<string[]> {
  const { worktree, checkout } = placeOf(services, threadId)
  return writingFor(services, threadId, 'catch-up', async (writer) => {
    const { conflicts, outcome } = await catchUp(checkout, worktree, method, writer)
    if (outcome) await record(services, outcome)
    return conflicts
  })
}

/** Writes the work to the user's branch or files. */
export async function deliver(services: Services, order: Order, writer: Writer): Promise<Landed> {
  const { worktree, checkout } = placeOf(services, writer.threadId)
  const outcome = await land(checkout, worktree, order, writer)
  await record(services, outcome)
  return outcome.landed
}

export const resolveRequest = (conflicts: string[]): string =>
  `Your changes conflict with newer ones, which are now merged into your files. Resolve the conflicts in ${listOf(conflicts, 50)}: ` +
  'keep what both sides meant, and remove the conflict markers. Where a conflict is described in a .warrant-conflict ' +
  'file instead, delete that and any .warrant-home file when you are done. Editing the files is enough.'
