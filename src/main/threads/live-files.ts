import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import type { ChangeTracker } from '../changes/tracking/change-tracker.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { Store } from '../store/store.ts'

const SETTLE_MS = 250
/** A folder that never rests gets about a quarter of one core. */
const REST_FACTOR = 3

/** Threads in one folder share a watch. */
const filesKey = ({ id, projectId, worktree }: Thread): string => (worktree ? id : projectId)

/** Takes a snapshot now and after each change, and then calls `announce`. Returns the function that stops it. */
function keepLooking(tracker: ChangeTracker, announce: () => void): () => void {
  let timer: NodeJS.Timeout | undefined
  let state: 'idle' | 'looking' | 'outdated' | 'over' = 'idle'
  async function look(): Promise<void> {
    state = 'looking'
    const began = performance.now()
    await tracker.checkpoint()
    finish(performance.now() - began)
  }
  function finish(tookMs: number): void {
    if (state === 'over') return
    announce()
    timer = state === 'outdated' ? setTimeout(() => void look(), Math.max(SETTLE_MS, REST_FACTOR * tookMs)) : undefined
    state = 'idle'
  }
  const unwatch = tracker.snapshots.watch(() => {
    if (state === 'looking') state = 'outdated'
    else if (state === 'idle') timer ??= setTimeout(() => void look(), SETTLE_MS)
  })
  void look()
  return () => {
    state = 'over'
    clearTimeout(timer)
    unwatch()
  }
}

/** Keeps the window's diffs and verdicts in step with the files of the projects that are on show. */
export function createLiveFiles(store: Store, permissions: Permissions, trackers: ChangeTrackers) {
  /** A thread is here once for each of its subscriptions. */
  const shown: ThreadId[] = []
  const watches = new Map<string, { folder: string; stop: () => void }>()
  const threads = (): Thread[] => shown.flatMap((id) => store.threads.find(id) ?? [])

  function announce(key: string): void {
    for (const thread of threads())
      if (filesKey(thread) === key) store.feed.thread(thread.id, { type: 'changes/outdated' })
  }

  function adjust(): void {
    const wanted = new Map<string, string>()
    for (const thread of threads()) {
      const folder = thread.worktree?.path ?? store.projects.get(thread.projectId).path
      if (thread.worktree?.state === 'removed' || !permissions.canRead(thread, folder)) continue
      wanted.set(filesKey(thread), folder)
    }
    for (const [key, { folder, stop }] of watches) {
      if (wanted.get(key) === folder) continue
      stop()
      watches.delete(key)
    }
    for (const [key, folder] of wanted)
      if (!watches.has(key)) watches.set(key, { folder, stop: keepLooking(trackers.of(folder), () => announce(key)) })
  }

  permissions.on('changed', () => store.afterCommit(adjust))
  store.feed.on('app', (event) => {
    if (event.type !== 'thread/changed' || !event.thread.worktree || !shown.includes(event.thread.id)) return
    if (watches.has(filesKey(event.thread)) === (event.thread.worktree.state === 'removed')) adjust()
  })

  return {
    /** Returns the function that says the thread is no longer on show. */
    show(threadId: ThreadId): () => void {
      shown.push(threadId)
      adjust()
      return () => {
        shown.splice(shown.indexOf(threadId), 1)
        // A switch to another thread of the project keeps the watch.
        setTimeout(adjust, 2000).unref()
      }
    },
    close(): void {
      shown.length = 0
      adjust()
    },
  }
}
