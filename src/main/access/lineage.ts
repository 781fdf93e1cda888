import path from 'node:path'
import type { Mode } from '../../shared/access.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Granted } from '../sandbox/backend.ts'
import { covers } from '../sandbox/policy.ts'
import { isInside } from '../system/paths.ts'

/** A child has the mode of the thread that the user started, and may not write if anyone above it may not. */
export function modeIn(line: Thread[]): Mode {
  const looksOnly = line.some(({ planning, parent }) => planning || parent?.role === 'explorer')
  return (!looksOnly && line.at(-1)?.mode) || 'read-only'
}

/** A worktree's own repository, and the folder where Warrant keeps what its commands must not change. */
export const foldersBeside = (worktree: string) => ({ gitFolder: `${worktree}.git`, kept: `${worktree}.kept` })

const gitFolderOf = (held: Granted[], project: string): string =>
  held.find((grant) => grant.path === project)?.gitFolder ?? path.join(project, '.git')

/** A worktree takes the place of the project's folder, for as long as that is granted and with the same access. */
export function withWorktree(held: Granted[], project: string, worktree: string): Granted[] {
  if (!covers(held, { path: project, access: 'read' })) return held
  const { gitFolder, kept } = foldersBeside(worktree)
  const own: Granted = {
    path: worktree,
    access: covers(held, { path: project, access: 'write' }) ? 'write' : 'read',
    gitFolder,
    borrowed: [kept, ...['objects', 'lfs/objects'].map((name) => path.join(gitFolderOf(held, project), name))],
  }
  const others = held
    .filter((grant) => !isInside(project, grant.path))
    .map((grant): Granted => (isInside(grant.path, project) ? { ...grant, access: 'read' } : grant))
  return [own, ...others]
}
