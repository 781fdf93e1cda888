import type { Receipt } from '../../shared/evidence.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import { canGoStale, verdictOn } from '../evidence/verdict.ts'
import type { Records } from './records.ts'

// A thread has one verdict, in `thread.receipt`. Only this file writes it.

type Written = Pick<Records, 'store' | 'feed'>

/** Makes a turn's receipt the one behind the thread's verdict, unless it says nothing about the thread's work. */
export function recordVerdict(
  { store, feed }: Written,
  threadId: ThreadId,
  { id: turnId, kind, status, receipt, startedAt }: Turn,
): void {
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
  store.checkedFiles.save(threadId, store.threads.rootOf(thread), canGoStale(receipt) ? receipt.snapshot : null)
  feed.updateThread(threadId, { receipt: { ...verdictOn(receipt, null), added, removed, turnId } })
}

/** Makes stale the verdicts that a folder has left behind, and lets those hold again that it has come back to. */
export function followFiles({ store, feed }: Written, root: string, tree: string): void {
  const affected = store.checkedFiles.affectedBy(root, tree)
  if (affected.length === 0) return
  store.transaction(() => {
    for (const threadId of affected) {
      const { receipt: summary } = store.threads.get(threadId)
      const receipt = summary && store.turns.find(summary.turnId)?.receipt
      store.checkedFiles.compareWith(threadId, tree)
      if (receipt) feed.updateThread(threadId, { receipt: { ...summary, ...verdictOn(receipt, tree) } })
    }
  })
}

/** For a verdict that was just recorded: a snapshot may have been taken since its own. */
export function catchUpWithFiles(services: Written & { trackers: ChangeTrackers }, threadId: ThreadId): void {
  const root = services.store.threads.rootOf(services.store.threads.get(threadId))
  const tree = services.trackers.of(root).latest?.tree
  if (tree) followFiles(services, root, tree)
}

/** The receipt behind a thread's verdict, as it stands now. */
export function presentReceipt(store: Written['store'], { receipt: summary }: Thread): Receipt | null {
  const receipt = summary && store.turns.find(summary.turnId)?.receipt
  if (!receipt) return null
  const { verdict, reason } = summary
  const checks = receipt.checks.map((check) => ({ ...check, current: check.current && verdict === receipt.verdict }))
  return { ...receipt, verdict, reason, checks }
}
