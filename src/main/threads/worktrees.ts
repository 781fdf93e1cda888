import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Start, Worktree } from '../../shared/worktrees.ts'
import { covers } from '../sandbox/policy.ts'
import { branchOff, createWorktree } from '../worktrees/create.ts'
import type { Services } from './services.ts'

/** Where a thread's worktree comes from and returns to: its parent's folder, or the project's. */
export function siteOf({ store, sandbox }: Services, { parent, projectId }: Thread) {
  const home = parent ? store.threads.rootOf(store.threads.get(parent.id)) : store.projects.get(projectId).path
  return { home, env: sandbox.environment }
}

/** Making, removing and landing a worktree all write to the project's repository. */
export function writableSiteOf(services: Services, thread: Thread) {
  const project = services.store.projects.get(thread.projectId)
  if (!covers(services.permissions.heldBy(thread), { path: project.path, access: 'write' }))
    throw new Refusal(
      `${project.path} is not granted for writing, which its worktrees need. Open the folder again to grant it.`,
    )
  return siteOf(services, thread)
}

/** Makes a worktree for a thread, and returns how the thread changes. `from` can be another thread's worktree. */
export async function worktreeFor(
  services: Services,
  thread: Thread,
  name: string,
  from: Start | Worktree,
): Promise<Pick<Thread, 'cwd'> & { worktree: Worktree }> {
  const { store, sandbox } = services
  const site = writableSiteOf(services, thread)
  // It ends in the project's name, which some tools take from the folder.
  const folder = path.join(
    sandbox.home.file('worktrees'),
    thread.id.slice(0, 13),
    store.projects.get(thread.projectId).name,
  )
  const worktree =
    'kind' in from
      ? await createWorktree(site, { path: folder, name, start: from })
      : await branchOff(site, from, { path: folder, name })
  const cwd = path.join(folder, path.relative('kind' in from ? site.home : from.path, thread.cwd))
  return { worktree, cwd }
}
