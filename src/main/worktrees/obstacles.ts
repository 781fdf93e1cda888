import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import type { LandMethod } from '../../shared/worktrees.ts'
import { headOf } from '../changes/diffs/repository.ts'
import { fields, type RawChange } from '../git/formats.ts'
import { isPlainPath } from '../changes/snapshots/disk.ts'
import { noCommit } from './create.ts'
import { entriesOf, textIn, unfinishedIn } from './entry.ts'
import { filtersOf } from './filters.ts'
import { branchRef } from './refs.ts'
import type { ScratchGit } from './scratch-git.ts'
import { unresolvedIn } from './three-way.ts'
import { type LiveWork, targetOf } from './work.ts'

export interface Destination {
  /** The target's tip, or for `apply` home's HEAD. */
  revision: string
  /** Home's files change with it. */
  atHome: boolean
}

/** Refuses where the work has nowhere to land by this method. */
export async function destinationOf(git: ScratchGit, work: LiveWork, method: LandMethod): Promise<Destination> {
  const { top, gitFolder, commonFolder } = git.repository
  const { target, carries } = work.worktree
  refuseIfHalfDone(work)
  const busy = unfinishedIn(gitFolder)
  if (busy) throw new Refusal(`A ${busy} is in progress in ${top}. Finish or abort it with git first.`)
  const head = await headOf(top, git.site.env)
  if (method === 'apply') {
    if (!head?.revision) throw new Refusal(noCommit)
    return { revision: head.revision, atHome: true }
  }

  if (target === null) throw new Refusal('This thread started on no branch. Apply its changes instead.')
  const tip = targetOf(work)
  if (!tip) throw new Refusal(`The branch ${target} no longer exists. Apply the changes instead.`)
  if (method === 'merge' && carries) {
    throw new Refusal("This thread's history holds work that you had not committed. Squash or apply it instead.")
  }
  if (tip.folder && tip.folder !== top && tip.folder !== work.checkout.top) {
    throw new Refusal(
      `${target} is checked out in ${tip.folder}, which is not granted to this thread. Switch that folder to another branch, or apply the changes instead.`,
    )
  }
  for (const folder of [commonFolder, ...(await entriesOf(git))]) {
    for (const state of ['rebase-merge', 'rebase-apply']) {
      if ((await textIn(join(folder, state, 'head-name'))) === branchRef(target)) {
        throw new Refusal(`${target} is being rebased in another worktree. Finish or abort that first.`)
      }
    }
  }
  return { revision: tip.commit, atHome: head?.branch === target }
}

export function refuseIfHalfDone({ checkout }: LiveWork): void {
  const busy = unfinishedIn(checkout.entry) ?? (checkout.unmerged ? 'merge' : null)
  if (busy) throw new Refusal(`The thread left a ${busy} half done. Ask it to finish or abort that first.`)
}

export async function refuseUnresolved(git: ScratchGit, { base, tree }: LiveWork): Promise<void> {
  const unresolved = await unresolvedIn(git, base, tree)
  if (unresolved.length > 0) throw new Refusal(`Conflicts are not resolved yet in ${listOf(unresolved)}.`)
}

/** Refuses changes that would not leave the worktree as the thread made them. */
export async function refuseUnfit(git: ScratchGit, { checkout }: LiveWork, changes: RawChange[]): Promise<void> {
  const odd = changes.map(({ path }) => path).filter((path) => !isPlainPath(path) || path.includes('\uFFFD'))
  if (odd.length > 0) throw new Refusal(`Warrant does not write ${listOf(odd)}: the name is git's own, or not UTF-8.`)
  if (checkout.nested.length > 0) {
    throw new Refusal(
      `${listOf(checkout.nested)} has a git repository of its own, so its files would stay behind. Ask the thread to remove its .git, or to ignore the folder.`,
    )
  }
}

/** Warrant runs no filter, so it would commit such a file unfiltered: a secret in the clear, or a video without LFS. */
export async function refuseFiltered(
  git: ScratchGit,
  { checkout, worktree }: LiveWork,
  changes: RawChange[],
): Promise<void> {
  const written = changes.filter(({ status }) => status !== 'D').map(({ path }) => path)
  const named = [...(await filtersOf(checkout.desk, written))].map(([path, filter]) => ({ path, filter }))
  if (named.length === 0) return
  const asked = ['config', '-z', '--name-only', '--get-regexp', '^filter\\.']
  const keys = fields(await git.real(asked, { mayFindNothing: true }))
  const filtered = named.filter(({ filter }) => keys.some((key) => key.startsWith(`filter.${filter}.`)))
  if (filtered.length === 0) return
  throw new Refusal(
    `Git passes ${listOf(filtered.map(({ path }) => path))} through the filter "${filtered[0]?.filter}", which Warrant does not run. Apply the changes instead, or copy such files from ${worktree.path} yourself.`,
  )
}

/** The rule that hid a secret may have been part of the uncommitted work that a catch-up takes away. */
export async function refuseUnignored({ checkout: { desk, nested } }: LiveWork): Promise<void> {
  const asked = ['ls-files', '-z', '--others', '--exclude-standard', '--directory', '--no-empty-directory']
  const exposed = fields(await desk.git(asked)).filter((path) => !nested.some((own) => `${own}/`.startsWith(path)))
  if (exposed.length === 0) return
  throw new Refusal(
    `${listOf(exposed)} in the worktree would no longer be ignored, and would come home as the thread's work. Commit a .gitignore that covers it, or delete it there.`,
  )
}
