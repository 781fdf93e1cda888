import { Refusal } from '../../shared/errors.ts'
import type { Thread } from '../../shared/threads.ts'
import { notGranted } from '../access/path-check.ts'
import type { Permissions } from '../access/permissions.ts'
import { isFolder } from '../system/paths.ts'

export function refuseIfArchived({ archived }: Thread): void {
  if (archived) throw new Refusal('This thread is archived. Restore it first.')
}

/** Throws unless a turn can run in its folder. */
export async function checkFolder(permissions: Permissions, thread: Thread): Promise<void> {
  refuseIfArchived(thread)
  if (!(await isFolder(thread.cwd))) {
    const remedy = thread.worktree
      ? 'Archive and restore the thread to make it again.'
      : 'Put it back, or relink the project to its new place.'
    throw new Refusal(`The folder ${thread.cwd} is missing. ${remedy}`)
  }
  if (!permissions.canRead(thread, thread.cwd)) throw notGranted(permissions.leftBehindBy(thread) ?? thread.cwd)
}
