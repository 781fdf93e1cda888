import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Project } from '../../shared/threads.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { hasHistoryOf } from '../worktrees/sync.ts'
import type { Engine } from './engine.ts'

/** So many of the files that the project last had are looked for. */
const SAMPLE = 200

/** Whether the folder holds most of the files that the project last had. Null if none are known. */
async function resembles({ trackers }: Engine, project: Project, folder: string): Promise<boolean | null> {
  const known = await trackers.snapshotRepositories.latestPaths(project.path)
  const sample = known.filter((_, index) => index % Math.ceil(known.length / SAMPLE) === 0)
  const found = sample.filter((file) => existsSync(path.join(folder, file)))
  return sample.length === 0 ? null : found.length > sample.length / 2
}

/** Throws where the relink cannot be done, or would join two unrelated projects for good. */
export async function relinkWarning(engine: Engine, project: Project, folder: string): Promise<string | null> {
  const { store, permissions, sandbox } = engine
  if (folder === project.path) throw new Refusal('The project is in this folder already.')
  permissions.checkGrantable(folder)
  for (const { worktree } of store.threads.withWorktree(project.id)) {
    if (worktree && existsSync(worktree.path) && !(await hasHistoryOf(folder, worktree, sandbox.environment)))
      throw new Refusal(
        `${folder} lacks the commits that the worktree of ${worktree.branch} builds on. Choose this project’s repository.`,
      )
  }
  const alike = await resembles(engine, project, folder)
  const twin = store.projects.at(folder)
  if (
    twin &&
    [false, true].some((archived) =>
      store.threads.page(twin.id, undefined, archived).some(({ state }) => state !== 'new'),
    )
  ) {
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

/** Points a project at the new place of its folder, with its threads, grants, snapshots and worktrees. */
export async function relink(engine: Engine, project: Project, folder: string): Promise<void> {
  const { store, feed, permissions, enforcement, trackers, overview } = engine
  await relinkWarning(engine, project, folder)
  const ids = [project.id, store.projects.at(folder)?.id]
  if (store.threads.active().some(({ projectId, state }) => ids.includes(projectId) && state === 'running'))
    throw new Refusal('A thread of this project is running. Wait for it, or stop it.')

  await trackers.snapshotRepositories.move(project.path, folder)
  trackers.forget(project.path)
  store.transaction(() => {
    store.projects.move(project, folder, path.basename(folder), existsSync(project.path))
    const held = store.grants
      .all()
      .find((grant) => grant.projectId === project.id && !grant.threadId && grant.path === folder)
    if (held)
      permissions.grant({ projectId: project.id, threadId: null }, folder, held.access, sharedGitFolderOf(folder))
  })
  // A worktree's repository finds the project's objects by their path. One that fails here says why in its thread.
  for (const { id } of store.threads.withWorktree(project.id)) await engine.worktrees.sync(id)
  await Promise.all([enforcement.grantsChanged(), overview.refresh()])
  feed.app({ type: 'app/snapshot', state: overview.snapshot() })
}
