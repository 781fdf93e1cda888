import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { listOf } from '../../../shared/wording.ts'
import type { LandMethod } from '../../../shared/worktrees.ts'
import { asPatch } from '../../changes/diffs/as-patch.ts'
import type { ChangeLists } from '../../changes/diffs/lists.ts'
import type { SnapshotRepositories } from '../../changes/snapshots/snapshot-repositories.ts'
import { settleEdits } from '../../evidence/old-files.ts'
import { planChecks, settingsOf } from '../../evidence/plan.ts'
import type { Journal } from '../../journal/journal.ts'
import type { Decider } from '../../journal/journals.ts'
import type { Store } from '../../store/store.ts'
import { catchUp, tryMerge } from '../../worktrees/catch-up.ts'
import { land, type Order } from '../../worktrees/land.ts'
import { hasHappened, type Landed, Outcome } from '../../worktrees/outcome.ts'
import { ownChanges } from '../../worktrees/preview.ts'
import { refuseIfArchived } from '../turn-input.ts'
import type { Worktrees } from './worktrees.ts'

/** What the user's landing and a parent's merge of its child have in common. */
export function createMerges(
  store: Store,
  lists: ChangeLists,
  snapshotRepositories: SnapshotRepositories,
  worktrees: Worktrees,
) {
  /** A thread's worktree as it is recorded now, and where it lands. */
  function placeOf(threadId: ThreadId) {
    const thread = store.threads.get(threadId)
    if (!thread.worktree) throw new Refusal('This thread has no worktree: its changes are in the folder already.')
    refuseIfArchived(thread)
    return { thread, worktree: thread.worktree, checkout: worktrees.writableCheckoutOf(thread) }
  }

  /** The thread's own changes, but for those to the files `except`. */
  async function changesOf(threadId: ThreadId, except = new Set<string>()) {
    const { worktree, checkout } = placeOf(threadId)
    const snapshots = snapshotRepositories.of(worktree.path)
    const edits = (await ownChanges(checkout, worktree, snapshots)).filter(({ path }) => !except.has(path))
    const certain = edits.map((edit) => ({ ...edit, certain: true }))
    const list = await lists.ofEdits([{ snapshots, edits: certain }], worktree.path)
    return { ...list, paths: edits.map(({ path }) => path) }
  }

  const patchOf = async (threadId: ThreadId) => asPatch(lists, (await changesOf(threadId)).files)

  /** What a merge would give, without writing it. */
  function tryOut(threadId: ThreadId, method: LandMethod) {
    const { worktree, checkout } = placeOf(threadId)
    return tryMerge(checkout, worktree, method)
  }

  /** All that follows a landing or a catch-up whose files are written. */
  async function record({ threadId, worktree, landed, tookIn }: Outcome): Promise<void> {
    const thread = store.threads.find(threadId)
    if (!thread) return
    store.transaction(() => {
      store.threads.update(threadId, { worktree })
      if (tookIn)
        store.pendingNotices.add(threadId, 'Other people’s changes were merged into your files. Read before you edit.')
      if (landed) settleEdits(store, threadId, null)
    })
    await worktrees.sync(threadId)
    if (landed?.revision && thread.parent) await worktrees.sync(thread.parent.id)
  }

  /** Finds out what became of a landing or a catch-up that was cut off in its last step, and finishes it. */
  const decider: Decider = {
    async happened(reference) {
      const outcome = Outcome.parse(reference)
      const thread = store.threads.find(outcome.threadId)
      return thread ? hasHappened(worktrees.checkoutOf(thread), outcome) : false
    },
    finish: (reference) => record(Outcome.parse(reference)),
  }

  /** Merges what the work will land on into the worktree, with any conflicts marked. Returns those. */
  function mergeIn(threadId: ThreadId, method: LandMethod): Promise<string[]> {
    const { worktree, checkout } = placeOf(threadId)
    return worktrees.writing(threadId, 'catch-up', async (writer) => {
      const { conflicts, outcome } = await catchUp(checkout, worktree, method, writer)
      if (outcome) await record(outcome)
      return conflicts
    })
  }

  /** Writes the work to the user's branch or files. */
  async function deliver(threadId: ThreadId, order: Order, journal: Journal): Promise<Landed> {
    const { worktree, checkout } = placeOf(threadId)
    const outcome = await land(checkout, worktree, order, { threadId, journal, snapshotRepositories })
    await record(outcome)
    return outcome.landed
  }

  return { placeOf, changesOf, patchOf, tryOut, mergeIn, deliver, decider }
}

export type Merges = ReturnType<typeof createMerges>

/** A thread that plans has not set up its worktree, so it cannot run the required checks. */
export async function landingChecks(store: Store, thread: Thread) {
  const root = store.threads.rootOf(thread)
  const { modelChecks } = store.checkMemory.of(thread.id)
  const { checks } = await planChecks(settingsOf(store, thread), root, new Map(), modelChecks)
  const required = checks.some((check) => check.required)
  const blocker =
    thread.planning && required ? 'The required checks do not run in plan mode. Turn that off first.' : null
  return { checks, required, blocker }
}

export const resolveRequest = (conflicts: string[]): string =>
  `Your changes conflict with newer ones, which are now merged into your files. Resolve the conflicts in ${listOf(conflicts, 50)}: ` +
  'keep what both sides meant, and remove the conflict markers. Where a conflict is described in a .warrant-conflict ' +
  'file instead, delete that and any .warrant-home file when you are done. Editing the files is enough.'
