import { glob, lstat, rm } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { Refusal } from '../../shared/errors.ts'
import { foldersBeside } from '../access/lineage.ts'
import { nameFor } from '../changes/snapshots/object-store.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { type Setting, settingsIn } from '../git/config.ts'
import { environmentWith, terminated } from '../git/formats.ts'
import { lookingAt, type Repository } from '../git/repository.ts'
import { failureOf, type Git, type GitOptions, isolatedGit } from '../git/run.ts'
import { ScratchRepository } from '../git/scratch-repository.ts'
import { copyRules, rulesAmong } from '../git/stand-in.ts'
import type { Environment } from '../system/environment.ts'
import { withLock } from '../system/file-lock.ts'
import { asRefusal } from '../system/real-path.ts'
import { type Checkout, repositoryAt } from './checkout.ts'
import { textIn } from './kept.ts'

/** A folder of files, with an index that is private to one action. */
export interface TemporaryIndex {
  top: string
  index: string
  git: Git
}

function gitAt(cwd: string, env: Environment): Git {
  const git = isolatedGit(cwd, env)
  return (args, options) => git(args, options).catch(namingFullDisk)
}

const oneAtATime = pLimit(1)

interface Opened {
  checkout: Checkout
  /** The checkout's. */
  repository: Repository
  /** The project's, whose objects the worktree borrows and which gets a copy of its branch. */
  lender: Repository
  /** What git goes by in each of the two. */
  settings: Record<'repository' | 'lender', Setting[]>
  own: { top: string; gitFolder: string; kept: string }
  scratch: ScratchRepository
}

/**
 * Git for one action on a worktree, through a scratch repository, so that no program that a repository names ever
 * runs. It reads the objects of every repository concerned, and writes new ones among the worktree's kept files.
 */
function worktreeGit(opened: Opened) {
  const { checkout, repository, lender, own, scratch } = opened
  const rules = rulesAmong(opened.settings.repository)
  const answers = new Map<string, Promise<Buffer>>()

  function environment(sparse: boolean): Environment {
    const { HOME, USERPROFILE, XDG_CONFIG_HOME } = checkout.env
    const settings = environmentWith([
      ...[...rules].filter(([key]) => sparse || !key.startsWith('core.sparse')),
      // The other half of a split index would stay behind in the scratch repository.
      ['core.splitindex', 'false'],
      // Such a conflict can belong to no file, and then nobody could resolve it by editing.
      ['merge.directoryrenames', 'false'],
    ])
    const places = {
      GIT_DIR: scratch.folder,
      GIT_OBJECT_DIRECTORY: join(own.kept, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(scratch.folder, 'objects')),
    }
    return { HOME, USERPROFILE, XDG_CONFIG_HOME, ...settings, ...places }
  }

  const inUsers = ({ top, gitFolder }: Repository): Git =>
    gitAt(top, { ...lookingAt(top, checkout.env).env, GIT_DIR: gitFolder, GIT_NO_REPLACE_OBJECTS: '1' })
  const inOwn = { GIT_DIR: own.gitFolder, GIT_WORK_TREE: scratch.folder, GIT_NO_REPLACE_OBJECTS: '1' }

  /** For a question whose answer cannot change during one action, such as one about objects named by their ids. */
  function once(git: Git, args: string[], options?: GitOptions): Promise<Buffer> {
    const answer = answers.get(args.join('\0')) ?? git(args, options)
    answers.set(args.join('\0'), answer)
    return answer
  }

  return {
    ...opened,
    rules,
    once,
    /** In one of the user's repositories: for refs and config, never for files or an index. */
    in: inUsers,
    /** In the repository that work returns to. */
    real: inUsers(repository),
    /** For objects and history. */
    objects: gitAt(scratch.folder, environment(false)),
    /** In the worktree's repository: only to read its refs. */
    inOwn: gitAt(scratch.folder, { ...environment(false), ...inOwn }),

    /** It starts empty. */
    temporaryIndex(top = scratch.folder, sparse = top === repository.top): TemporaryIndex {
      const index = scratch.freePath()
      return { top, index, git: gitAt(top, { ...environment(sparse), GIT_WORK_TREE: top, GIT_INDEX_FILE: index }) }
    },

    /** Two worktrees must not choose one name, and landings must not interleave. */
    alone<Result>(work: () => Promise<Result>): Promise<Result> {
      const lock = join(new WarrantHome(checkout.env).file('locks'), `${nameFor(lender.commonFolder)}.worktrees`)
      return oneAtATime(() => withLock(lock, work))
    },
  }
}

export type WorktreeGit = ReturnType<typeof worktreeGit>

/** `top` is the worktree's folder, and `source` that of one that it is copied from. */
export function withWorktreeGit<Result>(
  checkout: Checkout,
  top: string,
  act: (git: WorktreeGit) => Promise<Result>,
  source = top,
): Promise<Result> {
  const { root, project = root, env } = checkout
  return ScratchRepository.with(new WarrantHome(env), async (scratch) => {
    const repository = await repositoryAt(checkout)
    const lender = project === root ? repository : await repositoryAt({ ...checkout, root: project })
    const [found] = await Promise.all([settingsIn(repository.top, env), copyRules(scratch, repository)])
    const settings = { repository: found, lender: project === root ? found : await settingsIn(lender.top, env) }

    const beside = [top, source].flatMap((each) => Object.values(foldersBeside(each)))
    const gitFolders = [...new Set([lender.commonFolder, repository.commonFolder, ...beside])]
    const lists = await Promise.all(gitFolders.map((gitFolder) => textIn(join(gitFolder, 'shallow'))))
    await scratch.configure({
      objectFormat: repository.objectFormat,
      objects: gitFolders.map((gitFolder) => join(gitFolder, 'objects')),
      shallow: terminated(lists.join('\n').match(/^[0-9a-f]{40,64}$/gm) ?? [], '\n'),
    })
    const own = { top, ...foldersBeside(top) }
    const git = worktreeGit({ checkout, repository, lender, settings, own, scratch })
    return writingObjects(join(own.kept, 'objects'), () => act(git))
  }).catch((error: unknown) => {
    throw error instanceof Error && 'syscall' in error ? asRefusal(error, 'Cannot work on the worktree') : error
  })
}

class FullDisk extends Refusal {}

function namingFullDisk(error: unknown): never {
  if (failureOf(error) !== 'disk-full') throw error
  throw new FullDisk('The disk is full, so git cannot write. Free some space, and try again.')
}

const isFullDisk = (error: unknown): boolean =>
  error instanceof FullDisk || (error instanceof Error && isFullDisk(error.cause))

/** Git leaves behind the object that it could not finish, which would keep the disk full. */
export async function writingObjects<Result>(objects: string, write: () => Promise<Result>): Promise<Result> {
  // File times can lag behind the clock.
  const since = Date.now() - 1000
  try {
    return await write()
  } catch (error) {
    if (isFullDisk(error)) {
      for await (const name of glob('{,*/}tmp_*', { cwd: objects })) {
        const stats = await lstat(join(objects, name)).catch(() => null)
        if (stats?.isFile() && stats.mtimeMs >= since) await rm(join(objects, name), { force: true })
      }
    }
    throw error
  }
}
