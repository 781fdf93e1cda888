import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { listOf } from '../../shared/wording.ts'
import type { LandMethod } from '../../shared/worktrees.ts'
import { refuseIfArchived } from '../threads/folder.ts'
import type { Services } from '../threads/services.ts'
import { writableSiteOf } from '../threads/worktrees.ts'
import { catchUp, type CaughtUp } from '../worktrees/catch-up.ts'
import { land } from '../worktrees/land.ts'
import { ownChanges } from '../worktrees/own-changes.ts'

// What the user's landing and a parent's merge of its child have in common.

/** A thread's worktree as it is recorded now, and where it lands. */
export function placeOf(services: Services, threadId: ThreadId) {
  const thread = services.store.threads.get(threadId)
  if (!thread.worktree) throw new Refusal('This thread has no worktree: its changes are in the folder already.')
  refuseIfArchived(thread)
  return { thread, worktree: thread.worktree, site: writableSiteOf(services, thread) }
}

/** The thread's own changes. */
export async function changesOf(services: Services, threadId: ThreadId) {
  const { worktree, site } = placeOf(services, threadId)
  const shadow = services.ledgers.shadows.of(worktree.path)
  const edits = await ownChanges(site, worktree, shadow)
  const list = await services.lists.ofEdits(
    [{ shadow, edits: edits.map((edit) => ({ ...edit, certain: true })) }],
    worktree.path,
  )
  return { ...list, paths: edits.map(({ path }) => path) }
}

/** Merges what the work will land on into the worktree. */
export async function mergeIn(
  services: Services,
  threadId: ThreadId,
  method: LandMethod,
  { markers = false, message = '' } = {},
): Promise<CaughtUp> {
  const { thread, worktree: before, site } = placeOf(services, threadId)
  // Only a merge keeps the commit that saves the work.
  const subject = method === 'merge' ? message || thread.title : undefined
  const caught = await catchUp(site, before, method, { markers, message: subject })
  const { worktree } = caught
  services.store.transaction(() => {
    services.feed.updateThread(threadId, { worktree })
    if (worktree.base !== before.base)
      services.store.news.add(threadId, 'Other people’s changes were merged into your files. Read before you edit.')
  })
  return caught
}

/** Writes the work to the user's branch or files, after `mergeIn`. `tree` is what that left. */
export async function deliver(
  services: Services,
  threadId: ThreadId,
  method: LandMethod,
  message: string,
  tree: string,
) {
  const { worktree, site } = placeOf(services, threadId)
  const landed = await land(site, worktree, method, message, services.ledgers.shadows.of(site.home), tree)
  services.feed.updateThread(threadId, { worktree: landed.worktree })
  return landed
}

export const resolveRequest = (conflicts: string[]): string =>
  `Your changes conflict with newer ones, which are now merged into your files. Resolve the conflicts in ${listOf(conflicts, 50)}: ` +
  'keep what both sides meant, and remove the conflict markers. Where a conflict is described in a .warrant-conflict ' +
  'file instead, delete that and any .warrant-home file when you are done. Editing the files is enough.'
