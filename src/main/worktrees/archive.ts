import { randomUUID } from 'node:crypto'
import { mkdir, realpath, rename, rmdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Worktree } from '../../shared/worktrees.ts'
import { realPathOf, removeReal } from '../access/real-path.ts'
import { removeTree } from '../sandbox/remove-tree.ts'
import { withDiscarded } from './applied.ts'
import { changesBetween, commitAfter, isAncestor, subjects, treeOf } from './commits.ts'
import { addWorktree } from './create.ts'
import { leftEntry, type Linked, linkedAt } from './entry.ts'
import { moveAcross, moveInto, unsavedIn } from './kept.ts'
import { branchRef, freeBranch, keptRef, keptRefs, type Move, moveRefs, type Ref, refsOf } from './refs.ts'
import { lineOf, type ScratchGit, withScratchGit } from './scratch-git.ts'
import type { Site } from './site.ts'
import { recovered, save, targetOf, type Work, workIn } from './work.ts'

export function lossesOf(site: Site, worktree: Worktree): Promise<{ unmerged: number; ignored: string[] }> {
  return withScratchGit(site, async (git) => {
    const { checkout, ...work } = await withDiscarded(git, await workIn(git, worktree))
    return {
      unmerged: (await changesBetween(git, work.base, work.tree)).length,
      ignored: checkout ? (await unsavedIn({ ...work, checkout })).dropped : [],
    }
  })
}

export function removeWorktree(site: Site, worktree: Worktree, keepAt: string): Promise<void> {
  return withScratchGit(site, async (git) => {
    const { checkout, ...work } = await workIn(git, worktree)
    const entry = checkout?.entry ?? (await leftEntry(git, worktree.path))
    const saved = checkout
      ? await save(git, { ...work, checkout }, subjects.saved)
      : await lastOfDeleted(git, work, entry)
    const kept = (which: 'base' | 'work', to: string) => ({ ref: keptRef(worktree, which), to })
    await moveRefs(git, [kept('work', saved), kept('base', work.worktree.base)], 'archive')
    if (!entry) return

    const unsaved = checkout ? (await unsavedIn({ ...work, checkout })).kept : []
    await mkdir(join(keepAt, 'files'), { recursive: true, mode: 0o700 })
    const keep = await realpath(keepAt)
    // Half deleted in its place, it would look like work that deletes files.
    const doomed = `${checkout?.top}.removed-${randomUUID()}`
    try {
      if (checkout) for (const path of unsaved) await moveAcross(checkout.top, join(keep, 'files'), path)
      // The repositories of a worktree's submodules are in its entry.
      await moveInto(join(entry, 'modules'), join(keep, 'modules'))
      if (checkout) await rename(checkout.top, doomed)
    } catch (error) {
      if (checkout) await bringBack(keep, checkout)
      throw error
    }
    await git.alone(() => removeReal(entry))
    // The work is safe by now. A leftover must not make the removal look refused.
    if (checkout) await removeTree(doomed).catch(() => {})
  })
}

/** The entry of a deleted folder may know of commits that no branch has. */
async function lastOfDeleted(git: ScratchGit, work: Omit<Work, 'checkout'>, entry: string | null): Promise<string> {
  const asked = ['rev-parse', '--quiet', '--verify', 'HEAD^{commit}']
  const head = entry && (await git.real(asked, { env: { GIT_DIR: entry } }).then(lineOf, () => null))
  if (!head) return work.head
  const last = await commitAfter(git, [work.head, head], await treeOf(git, head), subjects.saved)
  const ref = branchRef(work.worktree.branch)
  const tip = work.refs.get(ref)
  if (tip?.commit === work.head && !tip.folder) await moveRefs(git, [{ ref, to: last, from: work.head }], 'save')
  return last
}

async function bringBack(keep: string, { top, entry }: Linked): Promise<void> {
  await moveInto(join(keep, 'files'), top)
  await moveInto(join(keep, 'modules'), join(entry, 'modules'))
  await rmdir(keep).catch(() => {})
}

/** Gets a new branch if its own was meanwhile checked out elsewhere, or moved away from the work. */
export function restoreWorktree(site: Site, worktree: Worktree, keepAt: string): Promise<Worktree> {
  return withScratchGit(site, async (git) => {
    const present = await linkedAt(git, worktree.path)
    const linked = present ? { ...present, branch: worktree.branch } : await checkOutAgain(git, worktree)
    await bringBack(await realPathOf(keepAt), linked)
    await moveRefs(git, [{ ref: keptRef(worktree, 'work'), to: null }], 'restore')
    return { ...worktree, branch: linked.branch, state: 'new' }
  })
}

async function checkOutAgain(git: ScratchGit, worktree: Worktree): Promise<Linked & { branch: string }> {
  const known = await refsOf(git)
  const { path, base, branch } = await recovered(git, known, worktree)
  const tip = known.get(branchRef(branch))?.commit
  const saved = known.get(keptRef(worktree, 'work'))?.commit ?? tip ?? base
  const head = tip && (await isAncestor(git, saved, tip)) ? tip : saved
  function choose(refs: Map<string, Ref>): string {
    const now = refs.get(branchRef(branch))
    return now?.commit === head && !now.folder ? branch : freeBranch(refs, branch.replace(/^warrant./, ''))
  }
  return addWorktree(git, { path, base, head, choose })
}

export function forgetWorktree(site: Site, worktree: Worktree): Promise<void> {
  return withScratchGit(site, async (git) => {
    const refs = await refsOf(git)
    const ref = branchRef(worktree.branch)
    const [tip, target] = [refs.get(ref), targetOf({ refs, worktree })]
    const moves: Move[] = keptRefs(worktree).map((own) => ({ ref: own, to: null }))
    // Once an archived thread's branch is deleted, its name is free for another thread or the user.
    const isOwn = tip && !tip.folder && tip.commit === (refs.get(keptRef(worktree, 'work')) ?? tip).commit
    if (isOwn) {
      const present = await recovered(git, refs, worktree)
      const { base } = await withDiscarded(git, { refs, worktree: present, base: present.base })
      const isEmpty = (await changesBetween(git, base, tip.commit)).length === 0
      if (isEmpty || (target && (await isAncestor(git, tip.commit, target.commit)))) {
        moves.push({ ref, to: null, from: tip.commit })
      }
    }
    await moveRefs(git, moves, 'forget')
  })
}
