import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { type Head, headOf } from '../changes/diffs/repository.ts'
import { commitAfter, commonAncestor, isAncestor, treeOf, warrantIdentity } from './commits.ts'
import { clearUnfinished, type Linked, linkedAt, textIn, unfinishedIn } from './entry.ts'
import { type Files, filesInWorktree, installIndex } from './files.ts'
import { branchRef, keptCommit, keptRef, moveRefs, type Ref, refsOf, refuseLinks } from './refs.ts'
import type { ScratchGit } from './scratch-git.ts'

/** What a thread has made, as of one moment. */
export interface Work {
  worktree: Worktree
  refs: Map<string, Ref>
  /** The commit that its files build on. */
  head: string
  tree: string
  /** The worktree's base, or a later commit of the target that the agent merged in itself. */
  base: string
  /** Null when its folder is gone, and `tree` is what was last committed. */
  checkout: (Linked & Files & { head: Head | null }) | null
}

export type LiveWork = Work & { checkout: NonNullable<Work['checkout']> }

export const targetOf = ({ refs, worktree }: Pick<Work, 'refs' | 'worktree'>): Ref | undefined =>
  worktree.target === null ? undefined : refs.get(branchRef(worktree.target))

/** The base moves in git before the store hears of it, so after a crash between the two, git's is the true one. */
export async function recovered(git: ScratchGit, refs: Work['refs'], worktree: Worktree): Promise<Worktree> {
  const base = await keptCommit(git, refs, keptRef(worktree, 'base'))
  if (!base || base === worktree.base) return worktree
  const target = targetOf({ refs, worktree })
  return { ...worktree, base, carries: !target || !(await isAncestor(git, base, target.commit)) }
}

/** Changes nothing but adds objects. Use the `worktree` that it returns, which may be newer than the stored one. */
export async function workIn(git: ScratchGit, stored: Worktree): Promise<Work> {
  const linked = await linkedAt(git, stored.path)
  const [refs, at] = await Promise.all([refsOf(git), linked && headOf(linked.top, git.site.env)])
  const worktree = await recovered(git, refs, stored)
  const archived = linked ? undefined : refs.get(keptRef(worktree, 'work'))
  const head = at?.revision ?? (archived ?? refs.get(branchRef(worktree.branch)))?.commit ?? worktree.base
  const files = linked && (await filesInWorktree(git, linked.top, linked.entry, head))

  const target = targetOf({ refs, worktree })?.commit
  const mayHaveMerged = target && target !== worktree.base && head !== worktree.base
  const shared = mayHaveMerged ? await commonAncestor(git, head, target) : ''
  return {
    worktree,
    refs,
    head,
    tree: files?.tree ?? (await treeOf(git, head)),
    base: shared && (await isAncestor(git, worktree.base, shared)) ? shared : worktree.base,
    checkout: linked && files && { ...linked, ...files, head: at },
  }
}

export const goneMessage = ({ path }: Worktree): string =>
  `The worktree ${path} is gone. Archive the thread and bring it back to get its saved work.`

export async function liveWorkIn(git: ScratchGit, worktree: Worktree): Promise<LiveWork> {
  const { checkout, ...work } = await workIn(git, worktree)
  if (!checkout) throw new Refusal(goneMessage(worktree))
  return { ...work, checkout }
}

/** Commits the files onto the thread's branch, after every commit that they may stem from, and checks that out. */
export async function save(git: ScratchGit, work: LiveWork, message: string): Promise<string> {
  const { worktree, checkout } = work
  const { top, entry } = checkout
  const ref = branchRef(worktree.branch)
  const tip = work.refs.get(ref)
  if (tip?.folder && tip.folder !== top) {
    throw new Refusal(`${worktree.branch} is checked out in ${tip.folder}. Switch that folder to another branch.`)
  }
  const merging = (await textIn(join(entry, 'MERGE_HEAD'))).split('\n').filter((line) => /^[0-9a-f]{40,64}$/.test(line))
  // After a catch-up that left conflicts, this is the commit that completes the merge with the base.
  const saved = await commitAfter(git, [tip?.commit ?? work.head, work.head, ...merging, work.base], work.tree, message)
  if (saved !== tip?.commit) await moveRefs(git, [{ ref, to: saved, from: tip?.commit ?? null }], 'save', entry)
  if (checkout.head?.branch !== worktree.branch) {
    await refuseLinks(join(entry, 'HEAD'), join(entry, 'logs', 'HEAD'))
    await git.real(['symbolic-ref', 'HEAD', ref], { env: { GIT_DIR: entry, ...warrantIdentity } })
  }
  await installIndex(checkout.desk, entry)
  if (unfinishedIn(entry)) await clearUnfinished(entry)
  return saved
}
