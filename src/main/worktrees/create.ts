import { constants } from 'node:fs'
import { lstat, mkdir, readdir, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { Branches, Start, Worktree } from '../../shared/worktrees.ts'
import { realPathOf, removeReal, withRealFile } from '../access/real-path.ts'
import { runGit } from '../changes/diffs/git.ts'
import { headOf, lookingAt } from '../changes/diffs/repository.ts'
import { nullIfMissing } from '../changes/snapshots/disk.ts'
import { makeCommit, subjects, treeOf, warrantIdentity } from './commits.ts'
import { entryFor, leftEntry, type Linked, mark } from './entry.ts'
import { filesAtHome, installIndex } from './files.ts'
import { branchRef, freeBranch, keptRef, type Move, moveRefs, type Ref, refsOf, refuseLinks } from './refs.ts'
import { linesOf, type ScratchGit, withScratchGit } from './scratch-git.ts'
import { repositoryAt, type Site } from './site.ts'
import { workIn } from './work.ts'

export const noCommit = 'This repository has no commit yet. Make one first.'

export async function branchesOf(site: Site): Promise<Branches> {
  try {
    const { top } = await repositoryAt(site)
    const listing = ['for-each-ref', '--sort=-committerdate', '--format=%(refname:lstrip=2)', 'refs/heads']
    const [head, names] = await Promise.all([headOf(top, site.env), runGit(listing, lookingAt(top, site.env))])
    return { problem: head?.revision ? null : noCommit, current: head?.branch ?? null, names: linesOf(names) }
  } catch (error) {
    if (error instanceof Refusal) return { problem: error.message, current: null, names: [] }
    throw error
  }
}

/** The user's uncommitted work as a commit after `revision`, or that one if there is none. */
export async function commitOfFiles(git: ScratchGit, tree: string, revision: string): Promise<string> {
  if (tree === (await treeOf(git, revision))) return revision
  return makeCommit(git, tree, [revision], subjects.carried, warrantIdentity)
}

export function createWorktree(
  site: Site,
  { path, name, start }: { path: string; name: string; start: Start },
): Promise<Worktree> {
  return withScratchGit(site, async (git) => {
    const origin = await originOf(git, start)
    const choose = (refs: Map<string, Ref>) => freeBranch(refs, name)
    const { branch } = await addWorktree(git, { path, base: origin.base, head: origin.base, choose })
    return { path, branch, ...origin, state: 'new', landed: null }
  })
}

async function originOf(git: ScratchGit, start: Start): Promise<Pick<Worktree, 'base' | 'target' | 'carries'>> {
  if (start.kind === 'branch') {
    const tip = (await refsOf(git)).get(branchRef(start.name))
    if (!tip) throw new Refusal(`There is no branch named ${start.name}.`)
    return { base: tip.commit, target: start.name, carries: false }
  }
  const head = await headOf(git.repository.top, git.site.env)
  if (!head?.revision) throw new Refusal(noCommit)
  const base = await commitOfFiles(git, (await filesAtHome(git)).tree, head.revision)
  return { base, target: head.branch, carries: base !== head.revision }
}

/** What the source has not committed is staged in the new worktree. */
export function branchOff(
  site: Site,
  source: Worktree,
  { path, name }: { path: string; name: string },
): Promise<Worktree> {
  return withScratchGit(site, async (git) => {
    const { worktree, head, tree } = await workIn(git, source)
    const choose = (refs: Map<string, Ref>) => freeBranch(refs, name)
    const { branch } = await addWorktree(git, { path, base: worktree.base, head, tree, choose })
    return { ...worktree, path, branch, state: 'new', landed: null }
  })
}

interface Addition {
  path: string
  base: string
  head: string
  tree?: string
  /** Names its branch: a free one, or one that is at `head`. */
  choose: (refs: Map<string, Ref>) => string
}

/** Leaves nothing behind when it fails. */
export async function addWorktree(git: ScratchGit, addition: Addition): Promise<Linked & { branch: string }> {
  const { path, base, head, tree = head, choose } = addition
  const stats = await lstat(path).catch(nullIfMissing)
  if (stats && (!stats.isDirectory() || (await readdir(path)).length > 0)) {
    throw new Refusal(`${path} exists already. Move it out of the way first.`)
  }
  await mkdir(dirname(path), { recursive: true })
  const top = await realPathOf(path)
  const made: Move[] = []
  let entry: string | null = null
  try {
    const linked = await git.alone(async () => {
      const left = stats ? null : await leftEntry(git, top)
      if (left) await removeReal(left)
      const refs = await refsOf(git)
      const branch = choose(refs)
      const moves = [
        { ref: branchRef(branch), to: head, from: refs.has(branchRef(branch)) ? head : null },
        { ref: keptRef({ path }, 'base'), to: base },
      ]
      await refuseLinks(join(git.repository.commonFolder, 'worktrees'))
      await moveRefs(git, moves, 'start')
      made.push(...moves.filter(({ ref }) => !refs.has(ref)))
      // A prune in a sandbox that began before the first worktree would take it for deleted.
      const locked = ['--lock', '--reason=Archive its thread in Warrant to remove it.']
      await git.real(['worktree', 'add', '--quiet', '--no-checkout', ...locked, '--', top, branch], {
        env: warrantIdentity,
      })
      entry = await entryFor(git, top)
      if (!entry) throw new Refusal(`git did not list ${top} as a worktree.`)
      await withRealFile(join(entry, mark), constants.O_WRONLY | constants.O_CREAT, (file) => file.writeFile(branch))
      return { top, entry, branch }
    })
    const desk = git.desk(top)
    await desk.git(['read-tree', '--reset', '-u', tree])
    await installIndex(desk, linked.entry)
    return linked
  } catch (error) {
    await git.alone(async () => {
      if (entry) await Promise.all([rm(top, { recursive: true, force: true }), removeReal(entry)])
      const deletions = made.map(({ ref }) => ({ ref, to: null }))
      if (deletions.length > 0) await moveRefs(git, deletions, 'give up')
    })
    throw error
  }
}
