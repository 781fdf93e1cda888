import { Refusal } from '../../shared/errors.ts'
import type { Thread } from '../../shared/threads.ts'
import { notGranted } from '../access/path-check.ts'
import { isFolder } from '../sandbox/paths.ts'
import type { Services } from './services.ts'

export function refuseIfArchived({ archived }: Thread): void {
  if (archived) throw new Refusal('This thread is archived. Restore it first.')
}

/** Throws unless a turn can run in the thread's folder. */
export async function checkFolder({ permissions }: Services, thread: Thread): Promise<void> {
  refuseIfArchived(thread)
  if (!(await isFolder(thread.cwd))) {
    const remedy = thread.worktree
      ? 'Archive and restore the thread to make it again.'
      : 'Put it back, or relink the project to its new place.'
    throw new Refusal(`The folder ${thread.cwd} is missing. ${remedy}`)
  }
  if (!permissions.canRead(thread, thread.cwd)) throw notGranted(permissions.leftBehindBy(thread) ?? thread.cwd)
}

/** The snapshot of the thread's files as they are, where Warrant may look at them and can. */
export async function filesNow({ store, permissions, ledgers }: Services, thread: Thread): Promise<string | undefined> {
  const root = store.threads.rootOf(thread)
  if (thread.archived || !permissions.canRead(thread, root)) return undefined
  return (await ledgers.of(root).cut())?.tree
}
