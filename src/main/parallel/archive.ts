import { existsSync } from 'node:fs'
import { rmdir } from 'node:fs/promises'
import path from 'node:path'
import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import type { ArchivePreview, Worktree } from '../../shared/worktrees.ts'
import { removeTree } from '../sandbox/remove-tree.ts'
import { sweepLocks } from '../store/file-lock.ts'
import type { Services } from '../threads/services.ts'
import type { Threads } from '../threads/threads.ts'
import { writableSiteOf } from '../threads/worktrees.ts'
import { forgetWorktree, lossesOf, removeWorktree, restoreWorktree } from '../worktrees/archive.ts'

/** Puts threads away, brings them back, and deletes them, each with its children. */
export class Archive {
  readonly #services: Services
  readonly #threads: Threads
  /** One at a time, or an Undo clicked at once would restore a worktree that is still being removed. */
  readonly #inTurn = pLimit(1)

  constructor(services: Services, threads: Threads) {
    this.#services = services
    this.#threads = threads
  }

  #family(id: ThreadId): Thread[] {
    const { threads } = this.#services.store
    return threads.familyOf(threads.get(id))
  }

  /** The project's own folder, since a parent's worktree may be gone by now. */
  #siteOf = (thread: Thread) => writableSiteOf(this.#services, { ...thread, parent: null })

  /** Null where neither the project's folder nor the worktree's is left, so that there is nothing to save or tidy. */
  #remainsOf({ worktree, projectId }: Thread): Worktree | null {
    const { path: home } = this.#services.store.projects.get(projectId)
    if (!worktree || existsSync(home)) return worktree
    if (!existsSync(worktree.path)) return null
    throw new Refusal(
      `The folder ${home} is missing, so the thread’s work cannot be saved there. Put it back or relink the project, or else delete ${worktree.path} yourself.`,
    )
  }

  #keptBy = ({ id }: Thread): string => path.join(this.#services.sandbox.home.thread(id), 'kept')

  async preview(id: ThreadId): Promise<ArchivePreview> {
    const family = this.#family(id).filter(({ archived }) => !archived)
    const losses = await Promise.all(
      family.map(async (thread) => {
        const worktree = this.#remainsOf(thread)
        return worktree ? lossesOf(this.#siteOf(thread), worktree) : { unmerged: 0, ignored: [] }
      }),
    )
    return {
      busy: family.some(
        (thread) => thread.state === 'running' || this.#services.sandbox.terminals.listedIn(thread.id).length > 0,
      ),
      unmerged: losses.reduce((sum, { unmerged }) => sum + unmerged, 0),
      ignored: [...new Set(losses.flatMap(({ ignored }) => ignored))],
    }
  }

  async #putAway(id: ThreadId): Promise<void> {
    const { store, feed } = this.#services
    await this.#threads.stop(id)
    for (const { id: each, archived } of this.#family(id).toReversed()) {
      if (archived) continue
      await this.#threads.vacate(each)
      await this.#threads.alone(each, async () => {
        const thread = store.threads.get(each)
        const { worktree } = thread
        const remains = this.#remainsOf(thread)
        if (remains) await removeWorktree(this.#siteOf(thread), remains, this.#keptBy(thread))
        feed.updateThread(each, {
          archived: true,
          unread: false,
          worktree: worktree && { ...worktree, state: 'removed' },
        })
        if (worktree) await rmdir(path.dirname(worktree.path)).catch(() => {})
      })
    }
  }

  putAway(id: ThreadId): Promise<void> {
    return this.#inTurn(() => this.#putAway(id))
  }

  restore(id: ThreadId): Promise<void> {
    const { store, feed } = this.#services
    return this.#inTurn(async () => {
      const { parent } = store.threads.get(id)
      if (parent && store.threads.get(parent.id).archived)
        throw new Refusal('Restore the thread that started this one.')
      for (const thread of this.#family(id).filter(({ archived }) => archived)) {
        const worktree =
          thread.worktree && (await restoreWorktree(this.#siteOf(thread), thread.worktree, this.#keptBy(thread)))
        feed.updateThread(thread.id, { archived: false, worktree, ...(thread.id === id && { updatedAt: Date.now() }) })
      }
    })
  }

  delete(id: ThreadId): Promise<void> {
    const { store, feed, ledgers, sandbox, permissions } = this.#services
    return this.#inTurn(async () => {
      await this.#putAway(id)
      for (const thread of this.#family(id).toReversed()) {
        await this.#threads.vacate(thread.id)
        const remains = this.#remainsOf(thread)
        if (remains) await forgetWorktree(this.#siteOf(thread), remains)
        const keepers = store.edits.keepersOf(thread.id)
        store.threads.remove(thread.id)
        feed.app({ type: 'thread/deleted', threadId: thread.id })
        await Promise.all([
          removeTree(sandbox.home.thread(thread.id)),
          keepers.length > 0 && ledgers.shadows.drop(keepers),
        ])
      }
      permissions.emit('changed')
      await sweepLocks(sandbox.home.file('locks'))
    })
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {})
  }
}
