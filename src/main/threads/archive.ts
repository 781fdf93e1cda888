import { existsSync } from 'node:fs'
import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import type { ArchivePreview, DeletionPreview, Worktree } from '../../shared/worktrees.ts'
import type { Permissions } from '../access/permissions.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { Journals } from '../journal/journals.ts'
import type { Sandbox } from '../sandbox/sandbox.ts'
import type { Store } from '../store/store.ts'
import { sweepLocks } from '../system/file-lock.ts'
import {
  archivingOf,
  eraseWorktree,
  forgetWorktree,
  lossesOf,
  removeWorktree,
  restoreWorktree,
  strandedOf,
} from '../worktrees/archive.ts'
import { hasHistoryOf } from '../worktrees/sync.ts'
import { eraseThread } from './erasing.ts'
import type { Feed } from './feed.ts'
import type { Threads } from './threads.ts'
import type { Worktrees } from './worktrees/worktrees.ts'

const lacking = (projectPath: string): string =>
  existsSync(projectPath)
    ? `${projectPath} no longer has the repository that the worktree builds on`
    : `The folder ${projectPath} is missing`

interface Needs {
  store: Store
  feed: Feed
  permissions: Permissions
  sandbox: Sandbox
  trackers: ChangeTrackers
  journals: Journals
  worktrees: Worktrees
  threads: Threads
}

/** Puts threads away, brings them back, and deletes them, each with its children. */
export class Archive {
  readonly #needs: Needs
  /** One at a time, or an Undo clicked at once would restore a worktree that is still being removed. */
  readonly #inTurn = pLimit(1)

  constructor(needs: Needs) {
    this.#needs = needs
  }

  #family(id: ThreadId): Thread[] {
    const { threads } = this.#needs.store
    return threads.familyOf(threads.get(id))
  }

  #checkoutOf = (thread: Thread) =>
    this.#needs.worktrees.writableCheckoutOf(thread, this.#needs.worktrees.lastingCheckoutOf)

  /** Null where neither the project's repository nor the worktree's folder is left, so that nothing can be saved. */
  async #remainsOf({ worktree, projectId }: Thread): Promise<Worktree | null> {
    const { store, sandbox } = this.#needs
    const { path: projectPath } = store.projects.get(projectId)
    if (!worktree || (await hasHistoryOf(projectPath, worktree, sandbox.environment))) return worktree
    if (!existsSync(worktree.path)) return null
    throw new Refusal(
      `${lacking(projectPath)}, so the thread’s work cannot be saved there. Put it back or relink the project, or else delete ${worktree.path} yourself.`,
    )
  }

  #isBusy = ({ id, state }: Thread): boolean =>
    state === 'running' || this.#needs.sandbox.terminals.listedIn(id).length > 0

  async preview(id: ThreadId): Promise<ArchivePreview> {
    const family = this.#family(id).filter(({ archived }) => !archived)
    const found = await Promise.all(
      family.map(async (thread) => {
        const worktree = await this.#remainsOf(thread)
        return worktree ? archivingOf(this.#checkoutOf(thread), worktree) : { unmerged: 0, rebuilt: [] }
      }),
    )
    return {
      busy: family.some(this.#isBusy),
      unmerged: found.reduce((sum, { unmerged }) => sum + unmerged, 0),
      ignored: [...new Set(found.flatMap(({ rebuilt }) => rebuilt))],
    }
  }

  async previewDeletion(id: ThreadId): Promise<DeletionPreview> {
    const family = this.#family(id)
    const threads = family.map(async (thread) => {
      const remains = await this.#remainsOf(thread)
      const worktree = remains
        ? await lossesOf(this.#checkoutOf(thread), remains)
        : thread.worktree && strandedOf(thread.worktree)
      return { id: thread.id, title: thread.title, worktree }
    })
    return { busy: family.some(this.#isBusy), threads: await Promise.all(threads) }
  }

  async #putAway(id: ThreadId): Promise<void> {
    const { store, feed } = this.#needs
    await this.#needs.threads.stop(id)
    for (const { id: each, archived } of this.#family(id).toReversed()) {
      if (archived) continue
      await this.#needs.threads.vacate(each)
      await this.#needs.threads.alone(each, async () => {
        const thread = store.threads.get(each)
        const { worktree } = thread
        const remains = await this.#remainsOf(thread)
        await this.#needs.journals.settle()
        // Without it the thread's files are still told from the merged ones, which Restore takes out.
        await this.#needs.worktrees.mend(each).catch(() => {})
        if (remains) await removeWorktree(this.#checkoutOf(thread), remains)
        feed.updateThread(each, {
          archived: true,
          unread: false,
          worktree: worktree && { ...worktree, state: 'removed' },
        })
      })
    }
  }

  putAway(id: ThreadId): Promise<void> {
    return this.#inTurn(() => this.#putAway(id))
  }

  restore(id: ThreadId): Promise<void> {
    const { store, feed } = this.#needs
    return this.#inTurn(async () => {
      const { parent } = store.threads.get(id)
      if (parent && store.threads.get(parent.id).archived)
        throw new Refusal('Restore the thread that started this one.')
      for (const thread of this.#family(id).filter(({ archived }) => archived)) {
        const worktree: Worktree | null = thread.worktree && { ...thread.worktree, state: 'new' }
        if (thread.worktree && !(await this.#remainsOf(thread)))
          throw new Refusal(`${lacking(store.projects.get(thread.projectId).path)}. Put it back or relink the project.`)
        if (thread.worktree) await restoreWorktree(this.#checkoutOf(thread), thread.worktree)
        feed.updateThread(thread.id, { archived: false, worktree, ...(thread.id === id && { updatedAt: Date.now() }) })
      }
    })
  }

  delete(id: ThreadId): Promise<void> {
    const { sandbox, permissions } = this.#needs
    return this.#inTurn(async () => {
      await this.#putAway(id)
      for (const thread of this.#family(id).toReversed()) {
        await this.#needs.threads.vacate(thread.id)
        const remains = await this.#remainsOf(thread)
        if (remains) await forgetWorktree(this.#checkoutOf(thread), remains)
        if (thread.worktree) await eraseWorktree(thread.worktree.path)
        await this.#erase(thread.id)
      }
      permissions.emit('changed')
      await sweepLocks(sandbox.warrantHome.file('locks'))
    })
  }

  #erase(id: ThreadId): Promise<void> {
    const { store, feed, trackers, sandbox } = this.#needs
    return eraseThread({ store, feed, trackers, warrantHome: sandbox.warrantHome }, id)
  }

  /** Finishes the deletions that were cut off. */
  async finishErasing(): Promise<void> {
    for (const id of this.#needs.store.erasures.pending()) await this.#erase(id)
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {})
  }
}
