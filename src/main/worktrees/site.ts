import { lstat, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { asRefusal } from '../access/real-path.ts'
import type { Environment } from '../config/home.ts'
import { sharedGitFolderOf } from '../sandbox/git-guards.ts'
import { type Repository, repositoryOf } from '../changes/diffs/repository.ts'

/** `home` is the folder that work returns to, and `env` the user's environment. */
export interface Site {
  home: string
  env: Environment
}

/** The repository whose root is `home`, unless its `.git` leads to one that does not know of it. */
export async function repositoryAt({ home, env }: Site): Promise<Repository> {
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
