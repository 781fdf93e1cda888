import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { realPathOf } from '../access/real-path.ts'
import { noObject } from '../git/formats.ts'
import { nameFor } from '../changes/snapshots/vault.ts'
import { warrantIdentity } from './commits.ts'
import type { ScratchGit } from './scratch-git.ts'
import { isSealed, seal } from './seals.ts'

export interface Ref {
  commit: string
  /** The folder that has it checked out. */
  folder: string | null
}

export interface Move {
  ref: string
  /** Null deletes it. */
  to: string | null
  /** What it must be now, with null for missing. */
  from?: string | null
}

export const branchRef = (name: string): string => `refs/heads/${name}`

const KEPT = 'refs/warrant/'
const kept = ['base', 'work', 'applied'] as const

/** These keep a worktree's base, its work while it is archived, and what was applied, whatever happens to its branch. */
export const keptRef = ({ path }: { path: string }, which: (typeof kept)[number]): string =>
  `${KEPT}${nameFor(path)}/${which}`

export const keptRefs = (worktree: { path: string }): string[] => kept.map((which) => keptRef(worktree, which))

/** Undefined when it is missing, or was last moved by someone else. */
export async function keptCommit(git: ScratchGit, refs: Map<string, Ref>, ref: string): Promise<string | undefined> {
  const commit = refs.get(ref)?.commit
  return commit && (await isSealed(git.site, ref, commit)) ? commit : undefined
}

/** All branches and Warrant's own refs, by full name. */
export async function refsOf(git: ScratchGit): Promise<Map<string, Ref>> {
  const format = '--format=%(refname)%00%(objectname)%00%(worktreepath)%00'
  const records = (await git.real(['for-each-ref', format, 'refs/heads', KEPT])).toString().split('\0\n')
  return new Map(
    records.filter(Boolean).map((record) => {
      const [name = '', commit = '', folder] = record.split('\0')
      return [name, { commit, folder: folder || null }]
    }),
  )
}

/** Git writes through a link among its own files, and the agent can put one there. */
export async function refuseLinks(...files: string[]): Promise<void> {
  for (const file of files) {
    if ((await realPathOf(file)) !== file) throw new Refusal(`${file} leads through a link. Remove the link first.`)
  }
}

/** All of them move, or none. */
export async function moveRefs(git: ScratchGit, moves: Move[], why: string, gitFolder?: string): Promise<void> {
  const { commonFolder, objectFormat } = git.repository
  const GIT_DIR = gitFolder ?? git.repository.gitFolder
  const places = moves.flatMap(({ ref }) => [join(commonFolder, ref), join(commonFolder, 'logs', ref)])
  await refuseLinks(join(GIT_DIR, 'logs', 'HEAD'), ...places)
  for (const { ref, to } of moves) if (ref.startsWith(KEPT)) await seal(git.site, ref, to)
  const none = noObject(objectFormat)
  const input = moves
    .map(({ ref, to, from }) => `update ${ref}\0${to ?? none}\0${from === null ? none : (from ?? '')}\0`)
    .join('')
  await git.real(['update-ref', '--no-deref', '-m', `warrant: ${why}`, '-z', '--stdin'], {
    input,
    env: { GIT_DIR, ...warrantIdentity },
  })
}

/** A branch name that is free, also where the file system ignores case. */
export function freeBranch(refs: Map<string, Ref>, name: string): string {
  const words = name
    .normalize('NFKD')
    .replaceAll(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['thread']
  const slug = words.join('-').slice(0, 40).replace(/-$/, '')
  const taken = [...refs.keys()].map((ref) => `${ref.toLowerCase()}/`)
  // A branch cannot also be a folder of branches.
  const stem = taken.includes(branchRef('warrant/')) ? `warrant-${slug}` : `warrant/${slug}`
  for (let count = 1; ; count++) {
    const branch = count === 1 ? stem : `${stem}-${count}`
    if (!taken.some((ref) => ref.startsWith(branchRef(`${branch}/`)))) return branch
  }
}
