import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Project } from '../../shared/threads.ts'
import type { Permissions } from '../access/permissions.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import type { Store } from '../store/store.ts'
import type { Environment } from '../system/environment.ts'
import { hasHistoryOf } from '../worktrees/sync.ts'
import type { Worktrees } from './worktrees/worktrees.ts'

/** So many of the files that the project last had are looked for. */
const SAMPLE = 200

/** Points a project at the new place of its folder, with its threads, grants, snapshots and worktrees. */
export function createRelinks(
  store: Store,
  permissions: Permissions,
  trackers: ChangeTrackers,
  worktrees: Worktrees,
  environment: Environment,
) {
  const snapshots = trackers.snapshotRepositories

  /** Whether the folder holds most of the files that the project last had. Null if none are known. */
  async function resembles(project: Project, folder: string): Promise<boolean | null> {
    const known = await snapshots.latestPaths(project.path)
    const sample = known.filter((_, index) => index % Math.ceil(known.length / SAMPLE) === 0)
    const found = sample.filter((file) => existsSync(path.join(folder, file)))
    return sample.length === 0 ? null : found.length > sample.length / 2
  }

  /** Throws where the relink cannot be done, or would join two unrelated projects for good. */
  async function warningFor(project: Project, folder: string): Promise<string | null> {
    if (folder === project.path) throw new Refusal('The project is in this folder already.')
    permissions.checkGrantable(folder)
    for (const { worktree } of store.threads.withWorktree(project.id)) {
      if (worktree && existsSync(worktree.path) && !(await hasHistoryOf(folder, worktree, environment)))
        throw new Refusal(
          `${folder} lacks the commits that the worktree of ${worktree.branch} builds on. Choose this project’s repository.`,
        )
    }
    const alike = await resembles(project, folder)
    const twin = store.projects.at(folder)
    const theirs = twin ? [...store.threads.page(twin.id), ...store.threads.page(twin.id, undefined, true)] : []
    if (theirs.some(({ state }) => state !== 'new')) {
      if (alike === false)
        throw new Refusal(
          `${folder} is another project, with its own threads, and lacks most of this one’s files. Choose another folder.`,
        )
      return 'This folder has been opened as a project of its own. Its threads, notes and access will join this one, for good.'
    }
    if (alike ?? path.basename(folder) === project.name) return null
    const doubt =
      alike === false
        ? 'It lacks most of the files that the project last had.'
        : 'It has another name, and Warrant knows none of the project’s files.'
    return `This may be another project’s folder. ${doubt} You can relink again in Settings.`
  }

  async function relink(project: Project, folder: string): Promise<void> {
    const projectId = project.id
    await warningFor(project, folder)
    const ids = [projectId, store.projects.at(folder)?.id]
    if (store.threads.active().some((thread) => ids.includes(thread.projectId) && thread.state === 'running'))
      throw new Refusal('A thread of this project is running. Wait for it, or stop it.')

    await snapshots.move(project.path, folder)
    trackers.forget(project.path)
    store.transaction(() => {
      store.projects.move(project, folder, existsSync(project.path))
      const own = store.grants.all().filter((grant) => grant.projectId === projectId && !grant.threadId)
      const held = own.find((grant) => grant.path === folder)
      if (held) permissions.grant({ projectId, threadId: null }, folder, held.access, sharedGitFolderOf(folder))
    })
    // A worktree's repository finds the project's objects by their path. One that fails here says why in its thread.
    for (const { id } of store.threads.withWorktree(projectId)) await worktrees.sync(id)
  }

  return { warningFor, relink }
}
