import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import type { LandMethod } from '../../shared/worktrees.ts'
import { linkedGitFoldersOf, unfinishedIn } from '../git/checkouts.ts'
import { branchRef, fields, type RawChange } from '../git/formats.ts'
import { headOf } from '../git/repository.ts'
import { isPlainPath } from '../system/disk.ts'
import { noCommit } from './checkout.ts'
import { changesBetween, isAncestor } from './commits.ts'
import { filtersOf, indexWith } from './files.ts'
import { textIn } from './kept.ts'
import { unresolvedIn } from './three-way.ts'
import { holdsUncommitted, type LiveWork } from './work.ts'
import type { WorktreeGit } from './worktree-git.ts'

export interface Destination {
  /** The target's tip, or for `apply` the checkout's HEAD. */
  revision: string
  /** The checkout's files change with it. */
  isCheckedOut: boolean
}

/** Refuses where the work has nowhere to land by this method. */
export async function destinationOf(git: WorktreeGit, work: LiveWork, method: LandMethod): Promise<Destination> {
  const { top, gitFolder, commonFolder } = git.repository
  const { target } = work.worktree
  refuseIfHalfDone(git, work)
  const busy = unfinishedIn(gitFolder)
  if (busy) throw new Refusal(`A ${busy} is in progress in ${top}. Finish or abort it with git first.`)
  const head = await headOf(top, git.checkout.env)
  if (method === 'apply') {
    if (!head?.revision) throw new Refusal(noCommit)
    return { revision: head.revision, isCheckedOut: true }
  }

  if (target === null) throw new Refusal('This thread started on no branch. Apply its changes instead.')
  const tip = work.target
  if (!tip) throw new Refusal(`The branch ${target} no longer exists. Apply the changes instead.`)
  if (method === 'merge' && work.head !== work.upstream) {
    if (await holdsUncommitted(git, work))
      throw new Refusal("This thread's commits hold work that you had not committed. Squash or apply it instead.")
    if (!(await isAncestor(git, work.upstream, tip.commit)))
      throw new Refusal(
        `${target} was rewritten, and a merge would bring its old commits back. Squash or apply instead.`,
      )
  }
  if (tip.folder && tip.folder !== top && commonFolder === git.lender.commonFolder) {
    throw new Refusal(
      `${target} is checked out in ${tip.folder}, which is not granted to this thread. Switch that folder to another branch, or apply the changes instead.`,
    )
  }
  for (const folder of [commonFolder, ...(await linkedGitFoldersOf(commonFolder))]) {
    for (const state of ['rebase-merge', 'rebase-apply']) {
      if ((await textIn(join(folder, state, 'head-name'))) === branchRef(target)) {
        throw new Refusal(`${target} is being rebased in another worktree. Finish or abort that first.`)
      }
    }
  }
  return { revision: tip.commit, isCheckedOut: head?.branch === target }
}

export function refuseIfHalfDone({ own }: WorktreeGit, { working }: LiveWork): void {
  const busy = unfinishedIn(own.gitFolder) ?? (working.unmerged ? 'merge' : null)
  if (busy) throw new Refusal(`The thread left a ${busy} half done. Ask it to finish or abort that first.`)
}

export async function refuseUnresolved(git: WorktreeGit, { base, tree }: LiveWork): Promise<void> {
  const unresolved = await unresolvedIn(git, base, tree)
  if (unresolved.length > 0) throw new Refusal(`Conflicts are not resolved yet in ${listOf(unresolved)}.`)
}

/** Refuses changes that would not leave the worktree as the thread made them. */
export function refuseUnfit({ working }: LiveWork, changes: RawChange[]): void {
  if (working.unreadable.length > 0)
    throw new Refusal(
      `You may not read ${listOf(working.unreadable)} in the worktree. Change its permissions, or delete it.`,
    )
  const odd = changes.map(({ path }) => path).filter((path) => !isPlainPath(path) || path.includes('\uFFFD'))
  if (odd.length > 0) throw new Refusal(`Warrant does not write ${listOf(odd)}: the name is git's own, or not UTF-8.`)
  if (working.nested.length > 0) {
    throw new Refusal(
      `${listOf(working.nested)} has a git repository of its own, so its files would stay behind. Ask the thread to remove its .git, or to ignore the folder.`,
    )
  }
}

/** Warrant runs no filter, so it would commit such a file unfiltered: a secret in the clear, or a video without LFS. */
export async function refuseFiltered(git: WorktreeGit, { working, worktree }: LiveWork, changes: RawChange[]) {
  const written = changes.filter(({ status }) => status !== 'D').map(({ path }) => path)
  const named = [...(await filtersOf(working.temporaryIndex, written))].map(([path, filter]) => ({ path, filter }))
  const keys = git.settings.repository.map(({ key }) => key)
  const filtered = named.filter(({ filter }) => keys.some((key) => key.startsWith(`filter.${filter}.`)))
  if (filtered.length === 0) return
  throw new Refusal(
    `Git passes ${listOf(filtered.map(({ path }) => path))} through the filter "${filtered[0]?.filter}", which Warrant does not run. Apply the changes instead, or copy such files from ${worktree.path} yourself.`,
  )
}

/** The rule that hid a secret may have been part of the uncommitted work that a catch-up takes away. */
export async function refuseUnignored(git: WorktreeGit, { working }: LiveWork, tree: string): Promise<void> {
  const { nested, excluding } = working
  const changes = await changesBetween(git, working.tree, tree)
  if (!changes.some(({ path }) => /(^|\/)\.gitignore$/.test(path))) return
  const temporaryIndex = await indexWith(git, tree, git.own.top)
  const asked = ['ls-files', '-z', '--others', ...excluding, '--directory', '--no-empty-directory']
  const untracked = fields(await temporaryIndex.git(asked))
  const exposed = untracked.filter((path) => !nested.some((own) => `${own}/`.startsWith(path)))
  if (exposed.length === 0) return
  throw new Refusal(
    `${listOf(exposed)} in the worktree would no longer be ignored, and would come home as the thread's work. Commit a .gitignore that covers it, or delete it there.`,
  )
}
