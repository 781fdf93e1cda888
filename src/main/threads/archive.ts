import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { Refusal, messageOf } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import type { DeletionPreview, Worktree, ArchivePreview } from '../../shared/worktrees.ts'
import type { Permissions } from '../access/permissions.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import type { Journals } from '../journal/journals.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Store } from '../store/store.ts'
import { sweepLocks } from '../system/file-lock.ts'
import { removeTree } from '../system/remove-tree.ts'
import {
  archivingOf,
  restoreWorktree,
  lossesOf,
  strandedOf,
  removeWorktree,
  eraseWorktree,
  forgetWorktree,
} from '../worktrees/archive.ts'
import { hasHistoryOf } from '../worktrees/sync.ts'
import type { Threads } from './threads.ts'
import type { Worktrees } from './worktrees/worktrees.ts'

/** How long a deletion waits for the database to be scrubbed. A large one goes on in the background. */
const PATIENCE_MS = 2000

/** Puts threads away, brings them back, and deletes them, each with its children. */
export function createArchive(
  store: Store,
  permissions: Permissions,
  { warrantHome, environment, terminals }: Sandbox,
  snapshotRepositories: SnapshotRepositories,
  journals: Journals,
  worktrees: Worktrees,
  threads: Threads,
) {
  /** One at a time, or an Undo clicked at once would restore a worktree that is still being removed. */
  const oneAtATime = pLimit(1)

  const familyOf = (id: ThreadId): Thread[] => store.threads.familyOf(store.threads.get(id))
  const checkoutOf = (thread: Thread) => worktrees.writableCheckoutOf(thread, worktrees.lastingCheckoutOf)
  const isBusy = ({ id, state }: Thread): boolean => state === 'running' || terminals.listedIn(id).length > 0

  function lacking({ projectId }: Thread): string {
    const { path } = store.projects.get(projectId)
    return existsSync(path)
      ? `${path} no longer has the repository that the worktree builds on`
      : `The folder ${path} is missing`
  }

  /** Null where neither the project's repository nor the worktree's folder is left, so that nothing can be saved. */
  async function remainsOf(thread: Thread): Promise<Worktree | null> {
    const { worktree, projectId } = thread
    if (!worktree || (await hasHistoryOf(store.projects.get(projectId).path, worktree, environment))) return worktree
    if (!existsSync(worktree.path)) return null
    throw new Refusal(
      `${lacking(thread)}, so the thread’s work cannot be saved there. Put it back or relink the project, or else delete ${worktree.path} yourself.`,
    )
  }

  async function preview(id: ThreadId): Promise<ArchivePreview> {
    const family = familyOf(id).filter(({ archived }) => !archived)
    const looks = family.map(async (thread) => {
      const worktree = await remainsOf(thread)
      return worktree ? archivingOf(checkoutOf(thread), worktree) : { unmerged: 0, rebuilt: [] }
    })
    const found = await Promise.all(looks)
    return {
      busy: family.some(isBusy),
      unmerged: found.reduce((sum, { unmerged }) => sum + unmerged, 0),
      ignored: [...new Set(found.flatMap(({ rebuilt }) => rebuilt))],
    }
  }

  async function previewDeletion(id: ThreadId): Promise<DeletionPreview> {
    const family = familyOf(id)
    const looks = family.map(async (thread) => {
      const remains = await remainsOf(thread)
      const losses = remains && (await lossesOf(checkoutOf(thread), remains))
      return {
        id: thread.id,
        title: thread.title,
        worktree: losses ?? (thread.worktree && strandedOf(thread.worktree)),
      }
    })
    return { busy: family.some(isBusy), threads: await Promise.all(looks) }
  }

  /** Ends all that the thread has running: its turn, commands, servers and shells. */
  async function vacate(id: ThreadId): Promise<void> {
    await threads.unload(id)
    await Promise.all(terminals.listedIn(id).map(async (terminal) => terminals.find(terminal.id)?.kill()))
  }

  async function putAway(head: ThreadId): Promise<void> {
    await threads.stop(head)
    for (const { id, archived } of familyOf(head).toReversed()) {
      if (archived) continue
      await vacate(id)
      await threads.alone(id, async () => {
        const thread = store.threads.get(id)
        const remains = await remainsOf(thread)
        if (thread.worktree) await worktrees.arrivals.cancel(thread.worktree.path)
        await journals.settle()
        // Without it the thread's files are still told from the merged ones, which Restore takes out.
        await worktrees.mend(id).catch(() => {})
        if (remains) await removeWorktree(checkoutOf(thread), remains)
        const worktree: Worktree | null = thread.worktree && { ...thread.worktree, state: 'removed' }
        store.threads.update(id, { archived: true, unread: false, worktree })
      })
    }
  }

  async function restore(id: ThreadId): Promise<void> {
    const { parent } = store.threads.get(id)
    if (parent && store.threads.get(parent.id).archived) throw new Refusal('Restore the thread that started this one.')
    for (const thread of familyOf(id).filter(({ archived }) => archived)) {
      if (thread.worktree) {
        if (!(await remainsOf(thread))) throw new Refusal(`${lacking(thread)}. Put it back or relink the project.`)
        await restoreWorktree(checkoutOf(thread), thread.worktree)
      }
      const worktree: Worktree | null = thread.worktree && { ...thread.worktree, state: 'new' }
      store.threads.update(thread.id, { archived: false, worktree, ...(thread.id === id && { updatedAt: Date.now() }) })
      await worktrees.supply(thread.id, null)
    }
  }

  /** Erases a thread's snapshots, files and text. If that is cut off, the next start finishes it. */
  async function erase(id: ThreadId): Promise<void> {
    store.erasures.add(id)
    const owners = store.edits.ownersOf(id)
    await Promise.all([removeTree(warrantHome.thread(id)), owners.length > 0 && snapshotRepositories.drop(owners)])
    await store.erasures.deleteRows(id)
    store.feed.app({ type: 'thread/deleted', threadId: id })
    const scrubbing = store.erasures.scrub()
    scrubbing.catch(console.error)
    await Promise.race([scrubbing, sleep(PATIENCE_MS, null, { ref: false })]).catch((error: unknown) => {
      throw new Refusal(`The thread is deleted, but some of its text is left until the next start. ${messageOf(error)}`)
    })
  }

  async function remove(id: ThreadId): Promise<void> {
    await putAway(id)
    for (const thread of familyOf(id).toReversed()) {
      await vacate(thread.id)
      const remains = await remainsOf(thread)
      if (remains) await forgetWorktree(checkoutOf(thread), remains)
      if (thread.worktree) await eraseWorktree(thread.worktree.path)
      await erase(thread.id)
    }
    permissions.emit('changed')
    await sweepLocks(warrantHome.file('locks'))
  }

  return {
    preview,
    previewDeletion,
    putAway: (id: ThreadId) => oneAtATime(putAway, id),
    restore: (id: ThreadId) => oneAtATime(restore, id),
    delete: (id: ThreadId) => oneAtATime(remove, id),
    /** Finishes the deletions that were cut off. */
    async finishErasing(): Promise<void> {
      for (const id of store.erasures.pending()) await erase(id)
    },
    close: () => oneAtATime(() => {}),
  }
}

export type Archive = ReturnType<typeof createArchive>
