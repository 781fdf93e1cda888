import type { Receipt } from '../../shared/evidence.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import { canGoStale, verdictOn } from '../evidence/verdict.ts'
import { unlessStoreFails } from '../store/database.ts'
import type { Store } from '../store/store.ts'

/** A thread has one verdict, in `thread.receipt`. Only these functions write it. */
export function createVerdicts(store: Store, permissions: Permissions, trackers: ChangeTrackers) {
  /** Makes a turn's receipt the one behind the thread's verdict, unless it says nothing about the thread's work. */
  function record(threadId: ThreadId, { id: turnId, kind, status, receipt, startedAt }: Turn): void {
    const thread = store.threads.get(threadId)
    const before = thread.receipt?.verdict === 'unchanged' ? null : thread.receipt
    // The checks of a landing that failed saw merged files, which the thread no longer has.
    if (!receipt || (kind === 'landing' && status !== 'completed' && receipt.checks.some(({ current }) => !current)))
      return
    const decider = before && store.turns.find(before.turnId)
    if (decider && decider.id !== turnId) {
      // Judging what is uncommitted passes over whatever the agent has committed.
      const isNarrower = receipt.proof?.subject === 'uncommitted' && decider.receipt?.proof?.subject !== 'uncommitted'
      if (receipt.verdict === 'unchanged' || isNarrower || decider.startedAt > startedAt) return
    }
    const { added, removed } = receipt.changedCount === 0 && before ? before : receipt
    const root = store.threads.rootOf(thread)
    store.checkedFiles.save(threadId, root, canGoStale(receipt) ? receipt.snapshot : null)
    store.threads.update(threadId, { receipt: { ...verdictOn(receipt, null), added, removed, turnId } })
    // A snapshot may have been taken since the receipt's own.
    const tree = trackers.of(root).latest?.tree
    if (tree) follow(root, tree)
  }

  /** Makes stale the verdicts that a folder has left behind, and lets those hold again that it has come back to. */
  function follow(root: string, tree: string): void {
    const affected = store.checkedFiles.affectedBy(root, tree)
    if (affected.length === 0) return
    store.transaction(() => {
      for (const threadId of affected) {
        const { receipt: summary } = store.threads.get(threadId)
        const receipt = summary && store.turns.find(summary.turnId)?.receipt
        store.checkedFiles.compareWith(threadId, tree)
        if (receipt) store.threads.update(threadId, { receipt: { ...summary, ...verdictOn(receipt, tree) } })
      }
    })
  }

  /** Brings the verdicts on a thread's folder up to date with its files, where Warrant may look at them and can. */
  async function refresh(thread: Thread): Promise<void> {
    const root = store.threads.rootOf(thread)
    if (thread.worktree?.state === 'removed' || !permissions.canRead(thread, root)) return
    const snapshot = await trackers.of(root).checkpoint()
    if (snapshot) follow(root, snapshot.tree)
  }

  trackers.on('moved', (root, tree) => unlessStoreFails(() => follow(root, tree)))

  return { record, refresh }
}

export type Verdicts = ReturnType<typeof createVerdicts>

/** The receipt behind a thread's verdict, as it stands now. */
export function presentReceipt(store: Store, { receipt: summary }: Thread): Receipt | null {
  const receipt = summary && store.turns.find(summary.turnId)?.receipt
  if (!receipt) return null
  const { verdict, reason } = summary
  const checks = receipt.checks.map((check) => ({ ...check, current: check.current && verdict === receipt.verdict }))
  return { ...receipt, verdict, reason, checks }
}

/** Of these threads, the first for each folder that has a verdict which can go stale. */
export function oneForEachFolder(store: Store, threads: Thread[]): Thread[] {
  const roots = new Set(store.checkedFiles.roots())
  return threads.filter((thread) => thread.receipt && roots.size > 0 && roots.delete(store.threads.rootOf(thread)))
}
