import { randomUUID } from 'node:crypto'
import { mkdir, mkdtemp, readdir, realpath, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { asRefusal } from '../access/real-path.ts'
import { type Environment, Home } from '../config/home.ts'
import { withLock } from '../store/file-lock.ts'
import { lookingAt, type Repository } from '../changes/diffs/repository.ts'
import { standIn } from '../changes/diffs/stand-in.ts'
import { environmentWith } from '../git/formats.ts'
import { isolatedGit } from '../changes/snapshots/git.ts'
import { nameFor } from '../changes/snapshots/vault.ts'
import { repositoryAt, type Site } from './site.ts'

export interface Call {
  input?: string | Buffer
  env?: Environment
  /** Exit code 1 is an answer. */
  mayFindNothing?: boolean
}

/** A folder of files, with an index that is private to one action. */
export interface Desk {
  top: string
  index: string
  git: (args: string[], input?: string | Buffer, mayFindNothing?: boolean) => Promise<Buffer>
}

export const lineOf = (output: Buffer): string => output.toString().trim()
export const linesOf = (output: Buffer): string[] => output.toString().split('\n').filter(Boolean)

const inTurn = pLimit(1)

/** Runs git on a repository for one action, through a scratch git folder, so that no program named there ever runs. */
export class ScratchGit {
  readonly site: Site
  readonly repository: Repository
  /** A stand-in for the git folder, which no sandboxed command can write. */
  readonly folder: string
  readonly #settings: Map<string, string>
  readonly #answers = new Map<string, Promise<Buffer>>()

  constructor(site: Site, repository: Repository, folder: string, settings: Map<string, string>) {
    this.site = site
    this.repository = repository
    this.folder = folder
    this.#settings = settings
  }

  /** In the repository itself: for refs, history and config, never for files or an index. */
  real(args: string[], { env, ...call }: Call = {}): Promise<Buffer> {
    const { top, gitFolder } = this.repository
    const own = { GIT_DIR: gitFolder, GIT_NO_REPLACE_OBJECTS: '1', ...env }
    return isolatedGit(args, { ...call, cwd: top, env: { ...lookingAt(top, this.site.env).env, ...own } })
  }

  /** In the stand-in: for objects. */
  standIn(args: string[], { env, ...call }: Call = {}): Promise<Buffer> {
    return isolatedGit(args, { ...call, cwd: this.folder, env: { ...this.#environment(false), ...env } })
  }

  /** For a question whose answer cannot change during one action, such as one about objects named by their ids. */
  once(where: 'real' | 'standIn', args: string[], call?: Call): Promise<Buffer> {
    const key = args.join('\0')
    const answer = this.#answers.get(key) ?? this[where](args, call)
    this.#answers.set(key, answer)
    return answer
  }

  /** Its index starts empty. */
  desk(top: string): Desk {
    const index = this.freePath()
    const env = { ...this.#environment(top === this.repository.top), GIT_WORK_TREE: top, GIT_INDEX_FILE: index }
    return {
      top,
      index,
      git: (args, input, mayFindNothing) => isolatedGit(args, { cwd: top, env, input, mayFindNothing }),
    }
  }

  /** A private path that nothing has yet. */
  freePath(): string {
    return join(this.folder, randomUUID())
  }

  /** Git fails on a worktree's entry that another git has half made, and landings must not interleave. */
  alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const lock = join(new Home(this.site.env).file('locks'), `${nameFor(this.repository.commonFolder)}.worktrees`)
    return inTurn(() => withLock(lock, work))
  }

  #environment(atHome: boolean): Environment {
    const settings: [string, string][] = [
      ...[...this.#settings].filter(([key]) => atHome || !key.startsWith('core.sparse')),
      // The other half of a split index would stay behind in the stand-in.
      ['core.splitindex', 'false'],
      // Such a conflict can belong to no file, and then nobody could resolve it by editing.
      ['merge.directoryrenames', 'false'],
    ]
    const { HOME, USERPROFILE, XDG_CONFIG_HOME } = this.site.env
    return {
      HOME,
      USERPROFILE,
      XDG_CONFIG_HOME,
      ...environmentWith(settings),
      GIT_DIR: this.folder,
      GIT_OBJECT_DIRECTORY: join(this.repository.commonFolder, 'objects'),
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

export async function withScratchGit<Result>(site: Site, act: (git: ScratchGit) => Promise<Result>): Promise<Result> {
  let folder: string | undefined
  try {
    const repository = await repositoryAt(site)
    const parent = new Home(site.env).file('git-scratch')
    await mkdir(parent, { recursive: true, mode: 0o700 })
    await removeAbandoned(parent)
    folder = await mkdtemp(join(await realpath(parent), 'git-'))
    const { settings } = await standIn(folder, repository, null, site.env)
    return await act(new ScratchGit(site, repository, folder, settings))
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? asRefusal(error, 'Cannot work on the worktree') : error
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true })
  }
}
