import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { nameFor } from '../changes/snapshots/object-store.ts'
import { branchRef, noObject } from '../git/formats.ts'
import { keysIn, withoutHooks } from '../git/hooks.ts'
import type { Repository } from '../git/repository.ts'
import { realPathOf } from '../system/real-path.ts'
import { warrantIdentity } from './commits.ts'
import { type WorktreeGit, writingObjects } from './worktree-git.ts'

export interface Ref {
  commit: string
  /** The folder that has it checked out. */
  folder: string | null
  /** For a symbolic ref. */
  pointsTo: string | null
}

export interface Move {
  ref: string
  /** Null deletes it. */
  to: string | null
  /** What it must be now, with null for missing. */
  from?: string | null
}

/** A repository's refs below these names, by full name. */
export async function refsOf(git: WorktreeGit, repository: Repository, ...names: string[]): Promise<Map<string, Ref>> {
  const format = '--format=%(refname)%00%(objectname)%00%(worktreepath)%00%(symref)%00'
  const records = (await git.in(repository)(['for-each-ref', format, ...names])).toString().split('\0\n')
  return new Map(
    records.filter(Boolean).map((record) => {
      const [name = '', commit = '', folder, pointsTo] = record.split('\0')
      return [name, { commit, folder: folder || null, pointsTo: pointsTo || null }]
    }),
  )
}

/** Below it are the refs that keep, in the user's repository, the commits that a worktree borrows. */
export const warrantRefsOf = ({ own }: WorktreeGit): string => `refs/warrant/${nameFor(own.top)}/`

/** Gives a repository the objects of these commits. A fetch checks that they are what their names say, and whole. */
export async function sendCommits(git: WorktreeGit, repository: Repository, commits: string[]): Promise<void> {
  await refuseLinks(join(repository.commonFolder, 'objects', 'pack'))
  const alone = ['--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules', '--no-prune']
  const fetch = ['-c', 'protocol.version=2', '-c', 'fetch.writeCommitGraph=false', 'fetch', '--quiet', ...alone]
  // The user's global settings can name a program that makes the pack.
  const env = { GIT_ALLOW_PROTOCOL: 'file', GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }
  await writingObjects(join(repository.commonFolder, 'objects'), () =>
    git.in(repository)([...fetch, '--', git.scratch.folder, ...commits], { env }),
  )
}

/** Git writes through a link among its own files, and the agent can put one there. */
async function refuseLinks(...files: string[]): Promise<void> {
  for (const file of files) {
    if ((await realPathOf(file)) !== file) throw new Refusal(`${file} leads through a link. Remove the link first.`)
  }
}

/** All of them move, or none. */
export async function moveRefs(git: WorktreeGit, repository: Repository, moves: Move[], why: string): Promise<void> {
  if (moves.length === 0) return
  const { gitFolder, commonFolder, objectFormat } = repository
  const places = moves.flatMap(({ ref }) => [join(commonFolder, ref), join(commonFolder, 'logs', ref)])
  await refuseLinks(join(gitFolder, 'logs', 'HEAD'), ...places)
  const none = noObject(objectFormat)
  const input = moves
    .map(({ ref, to, from }) => `update ${ref}\0${to ?? none}\0${from === null ? none : (from ?? '')}\0`)
    .join('')
  const asked = ['update-ref', '--no-deref', '-m', `warrant: ${why}`, '-z', '--stdin']
  const real = git.in(repository)
  await real(asked, { input, env: { ...warrantIdentity, ...withoutHooks(await keysIn(real, 'hook')) } })
}

/** A branch name that is free, also where the file system ignores case. */
export function freeBranch(refs: Map<string, Ref>, name: string): string {
  const unaccented = name.normalize('NFKD').replaceAll(/\p{M}/gu, '')
  const words = unaccented.toLowerCase().match(/[a-z0-9]+/g) ?? ['thread']
  const slug = words.join('-').slice(0, 40).replace(/-$/, '')
  const taken = [...refs.keys()].map((ref) => `${ref.toLowerCase()}/`)
  // A branch cannot also be a folder of branches.
  const stem = taken.includes(branchRef('warrant/')) ? `warrant-${slug}` : `warrant/${slug}`
  for (let count = 1; ; count++) {
    const branch = count === 1 ? stem : `${stem}-${count}`
    if (!taken.some((ref) => ref.startsWith(branchRef(`${branch}/`)))) return branch
  }
}
