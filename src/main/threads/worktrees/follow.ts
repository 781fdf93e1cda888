import type { ThreadId } from '../../../shared/ids.ts'
import type { ChangeTrackers } from '../../changes/tracking/change-trackers.ts'
import type { Store } from '../../store/store.ts'
import type { Threads } from '../threads.ts'
import type { Worktrees } from './worktrees.ts'

/**
 * After a turn or an undo, the user's repository gets the thread's commits. Work that has landed is no longer all of
 * the thread's once that has changed more.
 */
export function followWorktrees(store: Store, trackers: ChangeTrackers, worktrees: Worktrees, threads: Threads): void {
  function forgetLanding(threadId: ThreadId): void {
    const worktree = store.threads.find(threadId)?.worktree
    if (worktree?.landed) store.threads.update(threadId, { worktree: { ...worktree, landed: null } })
  }

  store.feed.on('thread', (threadId, event) => {
    if (event.type !== 'turn/changed') return
    const { status, kind, undo } = event.turn
    if (status === 'running' || !store.threads.find(threadId)?.worktree) return
    // A landing has copied them itself.
    if (undo !== 'gone' && kind !== 'landing') threads.runtime(threadId).later(worktrees.sync(threadId))
    // After the other events of this commit, which still show the thread as it was.
    if (kind === 'work' && (undo === 'ready' || undo === 'undone'))
      Promise.resolve(threadId).then(forgetLanding).catch(console.error)
  })
  store.feed.on('app', (event) => {
    const worktree = event.type === 'thread/changed' ? event.thread.worktree : null
    if (worktree?.state === 'removed') trackers.forget(worktree.path)
  })
}
