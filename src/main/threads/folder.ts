import { Refusal } from '../../shared/errors.ts'
import type { Thread } from '../../shared/threads.ts'
import { notGranted } from '../access/path-check.ts'
import type { Store } from '../store/store.ts'
import { isFolder } from '../system/paths.ts'
import type { Services } from './services.ts'
import { followFiles } from './verdicts.ts'
import { readyWorktree } from './worktree-upkeep.ts'

export function refuseIfArchived({ archived }: Thread): void {
  if (archived) throw new Refusal('This thread is archived. Restore it first.')
}

/** Readies the thread's worktree, and throws unless a turn can run in its folder. */
export async function checkFolder(services: Services, thread: Thread): Promise<void> {
  const { permissions } = services
  refuseIfArchived(thread)
  await readyWorktree(services, thread)
  if (!(await isFolder(thread.cwd))) {
    const remedy = thread.worktree
      ? 'Archive and restore the thread to make it again.'
      : 'Put it back, or relink the project to its new place.'
    throw new Refusal(`The folder ${thread.cwd} is missing. ${remedy}`)
  }
  if (!permissions.canRead(thread, thread.cwd)) throw notGranted(permissions.leftBehindBy(thread) ?? thread.cwd)
}

/** Brings the verdicts on a thread's folder up to date with its files, where Warrant may look at them and can. */
export async function lookAtFiles(services: Services, thread: Thread): Promise<void> {
  const { store, permissions, trackers } = services
  const root = store.threads.rootOf(thread)
  if (thread.worktree?.state === 'removed' || !permissions.canRead(thread, root)) return
  const snapshot = await trackers.of(root).checkpoint()
  if (snapshot) followFiles(services, root, snapshot.tree)
}

/** Of these threads, the first for each folder that has a verdict which can go stale. */
export function oneForEachFolder(store: Store, threads: Thread[]): Thread[] {
  const roots = new Set(store.checkedFiles.roots())
  return threads.filter((thread) => thread.receipt && roots.size > 0 && roots.delete(store.threads.rootOf(thread)))
}
