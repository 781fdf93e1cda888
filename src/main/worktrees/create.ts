import { lstat, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { Branches, Start, Worktree } from '../../shared/worktrees.ts'
import { foldersBeside } from '../access/lineage.ts'
import { branchRef, linesOf, terminated } from '../git/formats.ts'
import { headOf, lookingAt } from '../git/repository.ts'
import { failureOf, runGit } from '../git/run.ts'
import { nullIfMissing } from '../system/disk.ts'
import { dropRefs, eraseWorktree } from './archive.ts'
import { type Checkout, noCommit, repositoryAt } from './checkout.ts'
import { changesBetween, treeOf } from './commits.ts'
import { outsideCone } from './delivery.ts'
import { checkoutFiles, indexOf, setEntries, sideOf } from './files.ts'
import { replaceFile } from './kept.ts'
import { withWorktree } from './open.ts'
import { recordOf } from './outcome.ts'
import { makeRepository, pointerTo } from './own-repository.ts'
import { freeBranch, refsOf } from './refs.ts'
import type { State } from './state.ts'
import { sync } from './sync.ts'
import { workIn } from './work.ts'
import { withWorktreeGit, type WorktreeGit } from './worktree-git.ts'

export async function branchesOf(checkout: Checkout): Promise<Branches> {
  try {
    const { top } = await repositoryAt(checkout)
    const listing = ['for-each-ref', '--sort=-committerdate', '--format=%(refname:lstrip=2)', 'refs/heads']
    const [head, names] = await Promise.all([headOf(top, checkout.env), runGit(listing, lookingAt(top, checkout.env))])
    return { problem: head?.revision ? null : noCommit, current: head?.branch ?? null, names: linesOf(names) }
  } catch (error) {
    if (error instanceof Refusal) return { problem: error.message, current: null, names: [] }
    throw error
  }
}

/** What a worktree starts with. */
type Origin = Pick<State, 'head' | 'upstream' | 'base' | 'tainted' | 'applied'> & {
  tree: string
  target: string | null
}

interface Place {
  path: string
  /** What its branch is named after. */
  name: string
}

export function createWorktree(checkout: Checkout, { start, ...place }: Place & { start: Start }): Promise<Worktree> {
  return addWorktree(checkout, place, place.path, async (git) => {
    function at(head: string, tree: string, target: string | null): Origin {
      return { head, upstream: head, base: tree, tree, target, tainted: false, applied: null }
    }
    if (start.kind === 'branch') {
      const tip = (await refsOf(git, git.repository, 'refs/heads')).get(branchRef(start.name))
      if (!tip) throw new Refusal(`There is no branch named ${start.name}.`)
      return at(tip.commit, await treeOf(git, tip.commit), start.name)
    }
    const head = await headOf(git.repository.top, git.checkout.env)
    if (!head?.revision) throw new Refusal(noCommit)
    return at(head.revision, (await checkoutFiles(git)).tree, head.branch)
  })
}

/** A worktree with the commits and files of another. */
export async function branchOff(checkout: Checkout, source: Worktree, place: Place): Promise<Worktree> {
  const work = await withWorktree(checkout, source, (git, state) => workIn(git, source, state))
  return addWorktree(checkout, place, source.path, async () => ({ ...work.state, ...work, target: source.target }))
}

/** Writes the files, and an index in which only what `head` has is tracked. It is as sparse as the checkout is. */
async function checkOut(git: WorktreeGit, { head, tree }: Origin): Promise<void> {
  const { top, gitFolder } = git.own
  await mkdir(top)
  const temporaryIndex = git.temporaryIndex(top, true)
  await temporaryIndex.git(['read-tree', '--reset', '-u', tree]).catch((error: unknown) => {
    if (failureOf(error) !== 'missing-object') throw error
    throw new Refusal(
      `The repository lacks the content of some of these files, as a partial clone does. Check them out once with git, which fetches them. ${messageOf(error)}`,
    )
  })
  const uncommitted = await changesBetween(git, tree, await treeOf(git, head))
  const present = uncommitted.filter(({ status }) => status !== 'A').map(({ path }) => path)
  const hidden = terminated([...(await outsideCone(git, present))])
  const checkOutHidden = ['checkout-index', '-f', '--ignore-skip-worktree-bits', '-z', '--stdin']
  if (hidden) await temporaryIndex.git(checkOutHidden, { input: hidden })
  await setEntries(temporaryIndex, sideOf(uncommitted, 'after'))
  await mkdir(gitFolder)
  await replaceFile(join(gitFolder, 'index'), ...(await indexOf(temporaryIndex)))
  await replaceFile(join(top, '.git'), pointerTo(gitFolder))
}

/** Leaves nothing behind when it fails. `source` is the worktree whose objects it starts with. */
async function addWorktree(
  checkout: Checkout,
  { path, name }: Place,
  source: string,
  originOf: (git: WorktreeGit) => Promise<Origin>,
): Promise<Worktree> {
  const { gitFolder, kept } = foldersBeside(path)
  for (const folder of [path, gitFolder, kept])
    if (await lstat(folder).catch(nullIfMissing)) throw new Refusal(`${folder} exists already. Move it away first.`)
  async function add(git: WorktreeGit): Promise<Worktree> {
    await mkdir(join(kept, 'objects', 'pack'), { recursive: true, mode: 0o700 })
    const origin = await originOf(git)
    await checkOut(git, origin)
    const { head, upstream, base, tainted, applied, target } = origin
    const state = { head, upstream, base, tainted, applied, trial: null, archived: null, pins: [], copies: {} }
    return git.alone(async () => {
      const branch = freeBranch(await refsOf(git, git.lender, 'refs/heads'), name)
      await makeRepository(git, gitFolder, { HEAD: `ref: ${branchRef(branch)}`, [branchRef(branch)]: head })
      await sync(git, branch, state).catch(async (error: unknown) => {
        await dropRefs(git, [])
        throw error
      })
      return recordOf(git, { path, branch, target, base, carries: false, state: 'new', landed: null }, state)
    })
  }
  return withWorktreeGit(checkout, path, add, source).catch(async (error: unknown) => {
    await eraseWorktree(path)
    throw error
  })
}
