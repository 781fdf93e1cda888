import { existsSync } from 'node:fs'
import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Project } from '../../shared/threads.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { tryGit } from '../changes/diffs/git.ts'
import { lookingAt } from '../changes/diffs/repository.ts'
import type { Engine } from './engine.ts'

/** Points a project at the new place of its folder, with its threads, grants, snapshots and worktrees. */
export async function relink(engine: Engine, project: Project, folder: string): Promise<void> {
  const { store, feed, permissions, enforcement, ledgers, overview, sandbox } = engine
  if (existsSync(project.path))
    throw new Refusal(`${project.path} is still there. To work in another folder, open that.`)
  permissions.checkGrantable(folder)
  const ids = [project.id, store.projects.at(folder)?.id]
  if (store.threads.active().some(({ projectId, state }) => ids.includes(projectId) && state === 'running'))
    throw new Refusal('A thread of this project is running. Wait for it, or stop it.')

  const worktrees = store.threads
    .withWorktree(project.id)
    .flatMap(({ worktree }) => (worktree && existsSync(worktree.path) ? [worktree.path] : []))
  if (worktrees.length > 0) {
    const { code, stderr } = await tryGit(['worktree', 'repair', ...worktrees], lookingAt(folder, sandbox.environment))
    if (code !== 0)
      throw new Refusal(`${folder} is not the repository that this project’s worktrees belong to:\n${stderr.trim()}`)
  }
  await ledgers.shadows.move(project.path, folder)
  store.transaction(() => {
    store.projects.move(project, folder, path.basename(folder))
    const held = store.grants
      .all()
      .find((grant) => grant.projectId === project.id && !grant.threadId && grant.path === folder)
    if (held)
      permissions.grant({ projectId: project.id, threadId: null }, folder, held.access, sharedGitFolderOf(folder))
  })
  await Promise.all([enforcement.grantsChanged(), overview.refresh()])
  feed.app({ type: 'app/snapshot', state: overview.snapshot() })
}
