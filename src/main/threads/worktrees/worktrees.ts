import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import type { Start, Worktree } from '../../../shared/worktrees.ts'
import { covers } from '../../sandbox/policy.ts'
import type { Checkout } from '../../worktrees/checkout.ts'
import { branchOff, createWorktree } from '../../worktrees/create.ts'
import type { Writer } from '../../worktrees/writer.ts'
import type { Services } from '../services.ts'

/** Where a thread's worktree comes from and returns to: its parent's folder, or the project's. */
export function checkoutOf({ store, sandbox }: Services, { id, parent, projectId }: Thread): Checkout {
  const project = store.projects.get(projectId).path
  const home = parent ? store.threads.rootOf(store.threads.get(parent.id)) : project
  return { home, project, keptEarlier: path.join(sandbox.home.thread(id), 'kept'), env: sandbox.environment }
}

/** For what needs no parent's worktree, which may be gone by now. */
export function lastingCheckoutOf(services: Services, thread: Thread): Checkout {
  const checkout = checkoutOf(services, thread)
  const { home, project = home } = checkout
  return existsSync(path.join(home, '.git')) ? checkout : { ...checkout, home: project, isOrphan: home !== project }
}

export const mayWriteProject = ({ store, permissions }: Services, thread: Thread): boolean =>
  covers(permissions.heldBy(thread), { path: store.projects.get(thread.projectId).path, access: 'write' })

/** Making, removing and landing a worktree all write to the project's repository. */
export function writableCheckoutOf(services: Services, thread: Thread, find = checkoutOf): Checkout {
  if (mayWriteProject(services, thread)) return find(services, thread)
  throw new Refusal(
    `${services.store.projects.get(thread.projectId).path} is not granted for writing, which its worktrees need. Open the folder again to grant it.`,
  )
}

/** Runs a write of several files for a thread's worktree, with a journal of its own. */
export function writingFor<Result>(
  { journals, trackers }: Services,
  threadId: ThreadId,
  kind: 'landing' | 'catch-up',
  write: (writer: Writer) => Promise<Result>,
): Promise<Result> {
  return journals.use({ kind, threadId }, (journal) =>
    write({ threadId, journal, snapshotRepositories: trackers.snapshotRepositories }),
  )
}

/** Makes a worktree for a thread, and returns how the thread changes. `from` can be another thread's worktree. */
export async function worktreeFor(
  services: Services,
  thread: Thread,
  name: string,
  from: Start | Worktree,
): Promise<Pick<Thread, 'cwd'> & { worktree: Worktree }> {
  const { store, sandbox } = services
  const checkout = writableCheckoutOf(services, thread)
  // It ends in the project's name, which some tools take from the folder.
  const folder = path.join(
    sandbox.home.file('worktrees'),
    thread.id.slice(0, 13),
    store.projects.get(thread.projectId).name,
  )
  const worktree =
    'kind' in from
      ? await createWorktree(checkout, { path: folder, name, start: from })
      : await branchOff(checkout, from, { path: folder, name })
  const cwd = path.join(folder, path.relative('kind' in from ? checkout.home : from.path, thread.cwd))
  return { worktree, cwd }
}
