import { lstat, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { type Repository, repositoryOf } from '../git/repository.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import type { Environment } from '../system/environment.ts'
import { asRefusal } from '../system/real-path.ts'

/** The checkout that a worktree was made from. */
export interface Checkout {
  /** The folder that work returns to. */
  root: string
  /** The project's folder, where `root` is a parent's worktree. */
  project?: string
  /** The parent's worktree has been put away, and the project's folder stands in for it as `root`. */
  isOrphan?: boolean
  /** Where earlier versions kept an archived worktree's ignored files. */
  keptEarlier?: string
  /** The user's environment. */
  env: Environment
}

export const noCommit = 'This repository has no commit yet. Make one first.'

/** The repository of the checkout, unless its `.git` leads to one that does not know of it. */
export async function repositoryAt({ root, env }: Checkout): Promise<Repository> {
  const real = await realpath(root).catch((error: unknown) => Promise.reject(asRefusal(error, `Cannot open ${root}`)))
  const repository = await repositoryOf(real, env)
  if (repository.prefix) {
    throw new Refusal(`A worktree would show all of ${repository.top}, of which this folder is a part. Open that one.`)
  }
  const dotGit = join(real, '.git')
  const expected = (await lstat(dotGit)).isDirectory() ? dotGit : sharedGitFolderOf(real)
  if (repository.commonFolder !== expected) {
    throw new Refusal(`${dotGit} leads git to ${repository.commonFolder}, which is not this folder's own repository.`)
  }
  return repository
}
