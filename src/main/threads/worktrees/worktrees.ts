import { existsSync } from 'node:fs'
import path from 'node:path'
import { messageOf, Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import type { Start, Worktree } from '../../../shared/worktrees.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { SnapshotRepositories } from '../../changes/snapshots/snapshot-repositories.ts'
import type { Journals } from '../../journal/journals.ts'
import { covers } from '../../sandbox/policy.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Store } from '../../store/store.ts'
import { restoreWorktree } from '../../worktrees/archive.ts'
import { endTrial } from '../../worktrees/catch-up.ts'
import type { Checkout } from '../../worktrees/checkout.ts'
import { keepIgnored } from '../../worktrees/copy.ts'
import { branchOff, createWorktree } from '../../worktrees/create.ts'
import { changeWorktree } from '../../worktrees/open.ts'
import type { Writer } from '../../worktrees/outcome.ts'
import { connect } from '../../worktrees/own-repository.ts'
import { findState, stateFileOf } from '../../worktrees/state.ts'
import { showRefs, sync as copyBranch } from '../../worktrees/sync.ts'
import type { Timeline } from '../timeline.ts'
import { createArrivals } from './arrivals.ts'

/** Makes threads' worktrees, and keeps each one's repository in step with the user's. */
export function createWorktrees(
  store: Store,
  timeline: Timeline,
  permissions: Permissions,
  sandbox: Sandbox,
  journals: Journals,
  snapshotRepositories: SnapshotRepositories,
) {
  const { warrantHome, environment: env } = sandbox
  const arrivals = createArrivals(store, timeline, sandbox)
  const projectPathOf = ({ projectId }: Thread): string => store.projects.get(projectId).path

  /** Where a thread's worktree comes from and returns to: its parent's folder, or the project's. */
  function checkoutOf(thread: Thread): Checkout {
    const project = projectPathOf(thread)
    const root = thread.parent ? store.threads.rootById(thread.parent.id) : project
    return { root, project, keptEarlier: path.join(warrantHome.thread(thread.id), 'kept'), env }
  }

  /** For what needs no parent's worktree, which may be gone by now. */
  function lastingCheckoutOf(thread: Thread): Checkout {
    const checkout = checkoutOf(thread)
    const { root, project = root } = checkout
    return existsSync(path.join(root, '.git')) ? checkout : { ...checkout, root: project, isOrphan: root !== project }
  }

  const mayWriteProject = (thread: Thread): boolean =>
    covers(permissions.heldBy(thread), { path: projectPathOf(thread), access: 'write' })

  /** Making, removing and landing a worktree all write to the project's repository. */
  function writableCheckoutOf(thread: Thread, find = checkoutOf): Checkout {
    if (mayWriteProject(thread)) return find(thread)
    const remedy = 'Open the folder again to grant it.'
    throw new Refusal(`${projectPathOf(thread)} is not granted for writing, which its worktrees need. ${remedy}`)
  }

  /** Runs a write of several files for a thread's worktree, with a journal of its own. */
  function writing<Value>(threadId: ThreadId, kind: 'landing' | 'catch-up', write: (writer: Writer) => Promise<Value>) {
    return journals.use({ kind, threadId }, (journal) => write({ threadId, journal, snapshotRepositories }))
  }

  /** Makes a worktree for a thread, and returns how the thread changes. `from` can be another thread's worktree. */
  async function create(thread: Thread, name: string, from: Start | Worktree) {
    const checkout = writableCheckoutOf(thread)
    const project = store.projects.get(thread.projectId)
    // It ends in the project's name, which some tools take from the folder.
    const folder = path.join(warrantHome.file('worktrees'), thread.id.slice(0, 13), project.name)
    const worktree =
      'kind' in from
        ? await createWorktree(checkout, { path: folder, name, start: from })
        : await branchOff(checkout, from, { path: folder, name })
    const cwd = path.join(folder, path.relative('kind' in from ? checkout.root : from.path, thread.cwd))
    return { worktree, cwd }
  }

  /** Null unless the thread has a worktree in use, whose project Warrant may write to. */
  function keptUp(threadId: ThreadId) {
    const thread = store.threads.find(threadId)
    if (!thread?.worktree || thread.archived || !mayWriteProject(thread)) return null
    return existsSync(projectPathOf(thread)) ? { worktree: thread.worktree, checkout: lastingCheckoutOf(thread) } : null
  }

  /** Gives the thread its own files back, where they were merged for a landing's checks or an archiving was cut off. */
  async function mend(threadId: ThreadId): Promise<void> {
    const place = keptUp(threadId)
    if (!place) return
    const { checkout, worktree } = place
    // Opening one of an earlier version converts it.
    const state =
      (await findState(stateFileOf(worktree.path))) ??
      (await changeWorktree(checkout, worktree, async (_, made) => made))
    if (!existsSync(worktree.path)) {
      if (state.archived) await restoreWorktree(checkout, worktree)
    } else if (state.trial) await writing(threadId, 'catch-up', (writer) => endTrial(checkout, worktree, writer))
  }

  /** At the start. Returns what went wrong; a thread tries again before its next turn. */
  async function mendAll(): Promise<string[]> {
    const problems: string[] = []
    for (const { id, title, state, worktree } of store.threads.active()) {
      if (worktree && state !== 'running')
        await mend(id).catch((error: unknown) => problems.push(`${title}: ${messageOf(error)}`))
    }
    return problems
  }

  /** Before a turn, the worktree gets to see the user's branches, settings and hooks as they are now. */
  async function ready(thread: Thread): Promise<void> {
    const { id, state } = thread
    const place = keptUp(id)
    if (!place || state === 'running') return
    await journals.settle()
    await mend(id)
    const { checkout, worktree } = place
    const installed = arrivals.look(thread)
    await changeWorktree(checkout, worktree, async (git, found) => {
      await connect(git, worktree.branch)
      await showRefs(git, worktree.branch, found)
      // A worktree that is gone, or whose index is broken, must still get its turn or a clearer refusal.
      await keepIgnored(git).catch(() => {})
    })
    arrivals.begin(thread, await installed, checkout.root === checkout.project ? null : checkout.root)
  }

  /** For a worktree that gets no turn just yet. `origin` is the one that it was forked from. */
  async function supply(threadId: ThreadId, origin: string | null): Promise<void> {
    const thread = store.threads.get(threadId)
    if (thread.worktree) arrivals.begin(thread, await arrivals.look(thread), origin)
  }

  /** Secures what the thread has committed, and copies its branch to the user's repository. A failure is told in the thread. */
  async function sync(threadId: ThreadId): Promise<void> {
    const place = keptUp(threadId)
    if (!place) return
    const { checkout, worktree } = place
    const text = await changeWorktree(checkout, worktree, (git, state) => copyBranch(git, worktree.branch, state)).then(
      ({ aside }) =>
        aside && `You have ${worktree.branch} checked out or have changed it, so the thread’s commits are on ${aside}.`,
      (error: unknown) => `${worktree.branch} could not be copied to your repository. ${messageOf(error)}`,
    )
    if (text) timeline.warn(threadId, text)
  }

  return {
    checkoutOf,
    lastingCheckoutOf,
    writableCheckoutOf,
    writing,
    create,
    mend,
    mendAll,
    ready,
    supply,
    sync,
    arrivals,
  }
}

export type Worktrees = ReturnType<typeof createWorktrees>
