import { resolve } from 'node:path'
import type { Thread } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'
import { isInside } from '../system/paths.ts'
import type { Permissions } from './permissions.ts'

// A path inside the thread's folder is stored relative to it, so that it holds in every worktree and after a move.

/** What the user lets a thread's commands change though no snapshot holds it. */
export function unprotectedFor(store: Store, thread: Thread): string[] {
  const root = store.threads.rootOf(thread)
  return store.unprotected
    .heldBy(thread.projectId, store.threads.headOf(thread).id)
    .map(({ path }) => resolve(root, path))
}

export function unprotect(
  store: Store,
  permissions: Permissions,
  thread: Thread,
  scope: 'thread' | 'always',
  paths: string[],
): void {
  const root = store.threads.rootOf(thread)
  for (const file of paths) {
    const path = isInside(root, file) ? file.slice(root.length + 1) || '.' : file
    store.unprotected.save({ id: crypto.randomUUID(), ...permissions.holderFor(thread, scope), path })
  }
  permissions.emit('changed')
}
