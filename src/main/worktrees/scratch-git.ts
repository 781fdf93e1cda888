import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, realpath, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { foldersBeside } from '../access/lineage.ts'
import { nameFor } from '../changes/snapshots/object-store.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { environmentWith, terminated, alternatesOf } from '../git/formats.ts'
import { lookingAt, type Repository } from '../git/repository.ts'
import { type GitOptions, isolatedGit, type Git } from '../git/run.ts'
import { standIn } from '../git/stand-in.ts'
import type { Environment } from '../system/environment.ts'
import { withLock } from '../system/file-lock.ts'
import { asRefusal, readRealFile } from '../system/real-path.ts'
import { repositoryAt, type Checkout } from './checkout.ts'
import { namingFullDisk, writingObjects } from './full-disk.ts'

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

const inTurn = pLimit(1)

interface Repositories {
  /** The checkout's. */
  repository: Repository
  /** The project's, whose objects the worktree borrows and which gets a copy of its branch. */
  lender: Repository
}

/**
 * Runs git for one action on a worktree, through a scratch git folder, so that no program that a repository names ever
 * runs. It reads the objects of every repository concerned, and writes new ones among the worktree's kept files.
 */
export class ScratchGit {
  readonly checkout: Checkout
  readonly repository: Repository
  readonly lender: Repository
  readonly own: { top: string; gitFolder: string; kept: string }
  /** A stand-in for the git folder, which no sandboxed command can write. */
  readonly folder: string
  readonly settings: Map<string, string>
  readonly #answers = new Map<string, Promise<Buffer>>()

  constructor(checkout: Checkout, top: string, found: Repositories, folder: string, settings: Map<string, string>) {
    this.checkout = checkout
    this.repository = found.repository
    this.lender = found.lender
    this.own = { top, ...foldersBeside(top) }
    this.folder = folder
    this.settings = settings
  }

  get isSparse(): boolean {
    return this.settings.get('core.sparsecheckout') === 'true'
  }

  /** In one of the user's repositories: for refs and config, never for files or an index. */
  in({ top, gitFolder }: Repository): Git {
    return gitAt(top, { ...lookingAt(top, this.checkout.env).env, GIT_DIR: gitFolder, GIT_NO_REPLACE_OBJECTS: '1' })
  }

  /** In the repository that work returns to. */
  readonly real: Git = (args, options) => this.in(this.repository)(args, options)

  /** In the stand-in: for objects and history. */
  readonly standIn: Git = (args, options) => gitAt(this.folder, this.#environment(false))(args, options)

  /** In the worktree's repository: only to read its refs. */
  readonly inOwn: Git = (args, options) => {
    const env = { GIT_DIR: this.own.gitFolder, GIT_WORK_TREE: this.folder, GIT_NO_REPLACE_OBJECTS: '1' }
    return this.standIn(args, { ...options, env })
  }

  /** For a question whose answer cannot change during one action, such as one about objects named by their ids. */
  once(where: 'real' | 'standIn', args: string[], options?: GitOptions): Promise<Buffer> {
    const key = args.join('\0')
    const answer = this.#answers.get(key) ?? this[where](args, options)
    this.#answers.set(key, answer)
    return answer
  }

  /** Its index starts empty. */
  temporaryIndex(top: string, sparse = top === this.repository.top): TemporaryIndex {
    const index = this.freePath()
    const env = { ...this.#environment(sparse), GIT_WORK_TREE: top, GIT_INDEX_FILE: index }
    return { top, index, git: gitAt(top, env) }
  }

  /** A private path that nothing has yet. */
  freePath(): string {
    return join(this.folder, randomUUID())
  }

  /** Two worktrees must not choose one name, and landings must not interleave. */
  alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const lock = join(
      new WarrantHome(this.checkout.env).file('locks'),
      `${nameFor(this.lender.commonFolder)}.worktrees`,
    )
    return inTurn(() => withLock(lock, work))
  }

  #environment(sparse: boolean): Environment {
    const settings: [string, string][] = [
      ...[...this.settings].filter(([key]) => sparse || !key.startsWith('core.sparse')),
      // The other half of a split index would stay behind in the stand-in.
      ['core.splitindex', 'false'],
      // Such a conflict can belong to no file, and then nobody could resolve it by editing.
      ['merge.directoryrenames', 'false'],
    ]
    const { HOME, USERPROFILE, XDG_CONFIG_HOME } = this.checkout.env
    return {
      HOME,
      USERPROFILE,
      XDG_CONFIG_HOME,
      ...environmentWith(settings),
      GIT_DIR: this.folder,
      GIT_OBJECT_DIRECTORY: join(this.own.kept, 'objects'),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.folder, 'objects')),
    }
  }
}

/** No action takes this long, so such a folder was left by a process that was killed. */
const ABANDONED_MS = 24 * 60 * 60 * 1000

async function removeAbandoned(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const changedAt = (await stat(join(parent, name)).catch(() => null))?.mtimeMs ?? Infinity
    if (Date.now() - changedAt > ABANDONED_MS) await rm(join(parent, name), { recursive: true, force: true })
  }
}

/** Empty unless it is a regular file of a sensible size. */
export const textIn = (file: string): Promise<string> =>
  readRealFile(file, 256 * 1024 * 1024).then(
    (bytes) => bytes.toString().trim(),
    () => '',
  )

/** Lets the stand-in read these repositories' objects, and know where their history is cut off. */
async function borrow(folder: string, gitFolders: string[]): Promise<void> {
  const present = [...new Set(gitFolders)].filter((gitFolder) => existsSync(join(gitFolder, 'objects')))
  await mkdir(join(folder, 'objects', 'info'), { recursive: true })
  await writeFile(join(folder, 'objects/info/alternates'), alternatesOf(present.map((each) => join(each, 'objects'))))
  const lists = await Promise.all(present.map((gitFolder) => textIn(join(gitFolder, 'shallow'))))
  const shallow = lists.join('\n').match(/^[0-9a-f]{40,64}$/gm)
  if (shallow) await writeFile(join(folder, 'shallow'), terminated(shallow, '\n'))
}

/** `top` is the worktree's folder, and `source` that of one that it is copied from. */
export async function withScratchGit<Result>(
  checkout: Checkout,
  top: string,
  act: (git: ScratchGit) => Promise<Result>,
  source = top,
): Promise<Result> {
  let folder: string | undefined
  try {
    const { root, project = root } = checkout
    const repository = await repositoryAt(checkout)
    const lender = project === root ? repository : await repositoryAt({ ...checkout, root: project })
    const parent = new WarrantHome(checkout.env).file('git-scratch')
    await mkdir(parent, { recursive: true, mode: 0o700 })
    await removeAbandoned(parent)
    folder = await mkdtemp(join(await realpath(parent), 'git-'))
    const { settings } = await standIn(folder, repository, null, checkout.env)
    const beside = [top, source].flatMap((each) => Object.values(foldersBeside(each)))
    await borrow(folder, [lender.commonFolder, repository.commonFolder, ...beside])
    const git = new ScratchGit(checkout, top, { repository, lender }, folder, settings)
    return await writingObjects(join(git.own.kept, 'objects'), () => act(git))
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? asRefusal(error, 'Cannot work on the worktree') : error
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true })
  }
}
