import { lstat, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { type Repository, repositoryOf } from '../git/repository.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import type { Environment } from '../system/environment.ts'
import { asRefusal } from '../system/real-path.ts'

export interface Checkout {
  /** The folder that work returns to. */
  home: string
  /** The project's folder, where `home` is a parent's worktree. */
  project?: string
  /** The parent's worktree has been put away, and the project's folder stands in for it as `home`. */
  isOrphan?: boolean
  /** Where earlier versions kept an archived worktree's ignored files. */
  keptEarlier?: string
  /** The user's environment. */
  env: Environment
}

export const noCommit = 'This repository has no commit yet. Make one first.'

/** The repository whose root is `home`, unless its `.git` leads to one that does not know of it. */
export async function repositoryAt({ home, env }: Checkout): Promise<Repository> {
  const root = await realpath(home).catch((error: unknown) => Promise.reject(asRefusal(error, `Cannot open ${home}`)))
  const repository = await repositoryOf(root, env)
  if (repository.prefix) {
    throw new Refusal(`A worktree would show all of ${repository.top}, of which this folder is a part. Open that one.`)
  }
  const dotGit = join(root, '.git')
  const expected = (await lstat(dotGit)).isDirectory() ? dotGit : sharedGitFolderOf(root)
  if (repository.commonFolder !== expected) {
    throw new Refusal(`${dotGit} leads git to ${repository.commonFolder}, which is not this folder's own repository.`)
  }
  return repository
}
