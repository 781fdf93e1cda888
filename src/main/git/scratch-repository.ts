import { existsSync } from 'node:fs'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Environment } from '../system/environment.ts'
import { terminated, linesOf } from './formats.ts'
import { isolatedGit, type GitOptions } from './run.ts'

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

/** A git folder of Warrant's own that borrows objects. It has none of a repository's settings, so git runs nothing there. */
export class ScratchRepository {
  readonly folder: string
  readonly empty: string
  git: FolderGit
  objectFormat = 'sha1'

  private constructor(folder: string) {
    this.folder = folder
    this.empty = join(folder, 'empty')
    this.git = gitIn(folder, this.empty)
  }

  static async create(parent: string): Promise<ScratchRepository> {
    const folder = join(parent, 'scratch', crypto.randomUUID())
    for (const name of ['objects/info', 'objects/pack', 'refs', 'empty'])
      await mkdir(join(folder, name), { recursive: true })
    return new ScratchRepository(folder)
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true })
  }

  /** It reads from `objects`, and writes new ones to `writeTo` if that is given. */
  async configure(how: {
    objectFormat: string
    reftable: boolean
    objects: string[]
    shallow: string
    writeTo?: string | null
  }): Promise<void> {
    this.objectFormat = how.objectFormat
    this.git = gitIn(this.folder, this.empty, { GIT_OBJECT_DIRECTORY: how.writeTo ?? undefined })
    const extensions = [`objectformat = ${this.objectFormat}`, ...(how.reftable ? ['refstorage = reftable'] : [])]
    const settings = ['[core]', 'repositoryformatversion = 1', 'protectNTFS = false', '[extensions]', ...extensions]
    await writeFile(join(this.folder, 'config'), terminated(settings, '\n'))
    await writeFile(join(this.folder, 'shallow'), how.shallow)
    await writeFile(join(this.folder, 'objects/info/alternates'), terminated(how.objects.filter(existsSync), '\n'))
  }

  /** Those of the objects that are there. */
  async existing(ids: Iterable<string>): Promise<string[]> {
    const input = terminated([...new Set(ids)], '\n')
    const answers = input
      ? linesOf(await this.git(['cat-file', '--batch-check=%(objectname)', '--buffer'], { input }))
      : []
    return answers.filter((line) => !line.includes(' '))
  }

  /** Walks what the objects in `from` lead to and those in `not` do not. */
  async walk(options: string[], from: string[], not: string[]): Promise<string[]> {
    const input = terminated([...from, ...not.map((id) => `^${id}`)], '\n')
    return linesOf(await this.git(['rev-list', ...options, '--stdin'], { input }))
  }
}
