import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, realpath, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Environment } from '../system/environment.ts'
import { alternatesOf, environmentWith, linesOf, terminated } from './formats.ts'
import { existingAmong } from './objects.ts'
import { type GitOptions, isolatedGit } from './run.ts'

export interface CheckoutOptions extends GitOptions {
  /** The checkout whose HEAD and index are meant. */
  entry?: string
}

/** Git, bound to a git folder and all of its checkouts. */
export type FolderGit = (args: string[], options?: CheckoutOptions) => Promise<Buffer>

/** Git in a git folder, with no working files to look at: `empty` stands in for them. */
export function gitIn(gitFolder: string, empty: string, more: Environment = {}): FolderGit {
  const git = isolatedGit(empty, {
    GIT_COMMON_DIR: gitFolder,
    GIT_WORK_TREE: empty,
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_NO_LAZY_FETCH: '1',
    ...{ GIT_AUTHOR_NAME: 'Warrant', GIT_AUTHOR_EMAIL: '', GIT_COMMITTER_NAME: 'Warrant', GIT_COMMITTER_EMAIL: '' },
    ...more,
  })
  return (args, { entry = '', env, ...options } = {}) =>
    git(args, { ...options, env: { GIT_DIR: join(gitFolder, entry), ...env } })
}

export const objectFormatIn = (config: string): string =>
  /^\s*objectformat\s*=\s*sha256/im.test(config) ? 'sha256' : 'sha1'

/** No action takes this long, so such a folder was left by a process that was killed. */
const ABANDONED_MS = 24 * 60 * 60 * 1000

interface Borrowing {
  objectFormat: string
  reftable?: boolean
  /** The folders of objects that it reads. */
  objects?: string[]
  /** Where their history is cut off. */
  shallow?: string
  /** The folder of objects that `git` writes to, in place of its own. */
  writeTo?: string | undefined
}

/**
 * A git folder for one action, which borrows objects. It has none of a repository's settings, so git runs nothing
 * there, and no sandboxed command can write it.
 */
export class ScratchRepository {
  readonly folder: string
  readonly empty: string
  objectFormat = 'sha1'
  #writeTo: string | undefined

  private constructor(folder: string) {
    this.folder = folder
    this.empty = join(folder, 'empty')
  }

  static async create(warrantHome: WarrantHome): Promise<ScratchRepository> {
    const parent = warrantHome.file('git-scratch')
    await mkdir(parent, { recursive: true, mode: 0o700 })
    for (const name of await readdir(parent)) {
      const changedAt = (await stat(join(parent, name)).catch(() => null))?.mtimeMs ?? Infinity
      if (Date.now() - changedAt > ABANDONED_MS) await rm(join(parent, name), { recursive: true, force: true })
    }
    const folder = await mkdtemp(join(await realpath(parent), 'git-'))
    for (const name of ['objects/info', 'refs', 'empty']) await mkdir(join(folder, name), { recursive: true })
    await writeFile(join(folder, 'HEAD'), 'ref: refs/heads/unborn\n')
    return new ScratchRepository(folder)
  }

  static async with<Result>(
    warrantHome: WarrantHome,
    act: (scratch: ScratchRepository) => Promise<Result>,
  ): Promise<Result> {
    const scratch = await ScratchRepository.create(warrantHome)
    return act(scratch).finally(() => scratch.remove())
  }

  remove = (): Promise<void> => rm(this.folder, { recursive: true, force: true })

  /** A private path that nothing has yet. */
  freePath = (): string => join(this.folder, crypto.randomUUID())

  /** It checks nothing out, so an index may hold any name. */
  readonly git: FolderGit = (args, options) => {
    const env = { GIT_OBJECT_DIRECTORY: this.#writeTo, ...environmentWith([['core.protectNTFS', 'false']]) }
    return gitIn(this.folder, this.empty, env)(args, options)
  }

  async configure({ objectFormat, reftable, objects = [], shallow, writeTo }: Borrowing): Promise<void> {
    this.objectFormat = objectFormat === 'sha256' ? 'sha256' : 'sha1'
    this.#writeTo = writeTo
    const extensions = [`objectformat = ${this.objectFormat}`, ...(reftable ? ['refstorage = reftable'] : [])]
    const settings = ['[core]', 'repositoryformatversion = 1', '[extensions]', ...extensions]
    await writeFile(join(this.folder, 'config'), terminated(settings, '\n'))
    await writeFile(join(this.folder, 'objects/info/alternates'), alternatesOf(objects.filter(existsSync)))
    // Even an empty one would make git take the history for cut off.
    const list = join(this.folder, 'shallow')
    await (shallow ? writeFile(list, shallow) : rm(list, { force: true }))
  }

  existing = (ids: Iterable<string>): Promise<string[]> => existingAmong(this.git, ids)

  /** Walks what the objects in `from` lead to and those in `not` do not. */
  async walk(options: string[], from: string[], not: string[]): Promise<string[]> {
    const input = terminated([...from, ...not.map((id) => `^${id}`)], '\n')
    return linesOf(await this.git(['rev-list', ...options, '--stdin'], { input }))
  }
}
