import { existsSync } from 'node:fs'
import { Refusal } from '../../shared/errors.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { tryGit } from '../changes/diffs/git.ts'
import { lookingAt } from '../changes/diffs/repository.ts'
import { terminated } from '../git/formats.ts'
import { isAncestor } from './commits.ts'
import { keepObjects } from './keep-objects.ts'
import { connect, mirror, ownHead, ownRefs, unfinishedIn } from './own-repository.ts'
import { branchRef, moveRefs, pinsOf, type Ref, refsOf, sendCommits } from './refs.ts'
import type { ScratchGit } from './scratch-git.ts'
import type { Site } from './site.ts'
import { findState, type State, stateFileOf, writeState } from './state.ts'

const SHOWN = ['refs/heads', 'refs/tags', 'refs/remotes', 'refs/notes']

/** Shows the worktree the user's refs as they are now. Returns them all, and those that are not copies of its own. */
export async function showRefs(git: ScratchGit, branch: string, { copies }: State) {
  const all = await refsOf(git, git.lender, ...SHOWN, pinsOf(git))
  const isOwn = (ref: string) => ref === branchRef(branch) || ref.replace(branchRef(''), '') in copies
  const isUsers = ([ref, { commit }]: [string, Ref]) =>
    ref.startsWith(pinsOf(git)) ? ref.endsWith(commit) : !isOwn(ref)
  const theirs = new Map([...all].filter(isUsers))
  const shown = new Map([...theirs].filter(([ref]) => !ref.startsWith(pinsOf(git))))
  const copy = all.get(branchRef(branch))
  if (copy && copy.commit !== copies[branch]) shown.set(`refs/remotes/user/${branch}`, copy)
  await mirror(git, shown)
  return { all, theirs }
}

/** Takes in what is new in the user's repository, and secures all that the worktree's own holds, and `more` commits. */
export async function secure(git: ScratchGit, branch: string, stored: State, more: string[] = []) {
  await connect(git, branch)
  const { all, theirs } = await showRefs(git, branch, stored)
  const [head, refs] = await Promise.all([ownHead(git), ownRefs(git)])
  const state = { ...stored, head: head?.commit ?? stored.head }
  const { own, pins } = await keepObjects(git, state, [...refs.values(), ...more], theirs)
  return { state: { ...state, pins }, all, refs, commits: own }
}

/** The thread's branch has its commits, also where it has gone on to make them on another branch or on none. */
export async function tipsOf(
  git: ScratchGit,
  branch: string,
  { state, refs, commits }: Awaited<ReturnType<typeof secure>>,
) {
  const own = refs.get(branchRef(branch)) ?? state.head
  const isSettled = !unfinishedIn(git.own.gitFolder)
  const isAhead = isSettled && (await isAncestor(git, own, state.head))
  const tip = isAhead ? state.head : own
  const tips = new Map([[branch, tip]])
  for (const [ref, commit] of refs) {
    const name = /^refs\/heads\/(.+)/.exec(ref)?.[1]
    if (name && commits.has(commit) && !(await isAncestor(git, commit, tip)))
      tips.set(`${branch}-${name.replaceAll('/', '-')}`, commit)
  }
  const held = await Promise.all([...tips.values()].map((each) => isAncestor(git, state.head, each)))
  if (isSettled && commits.has(state.head) && !held.includes(true)) tips.set(`${branch}-detached`, state.head)
  return tips
}

/**
 * Copies a commit to a branch of the user's repository. Where they have that checked out, or have committed to it,
 * the commit goes to a branch beside it. Returns the branch that holds it.
 */
export async function copyTo(
  git: ScratchGit,
  name: string,
  tip: string,
  refs: Map<string, Ref>,
  copies: State['copies'],
) {
  for (let count = 0; ; count++) {
    const branch = count === 0 ? name : `${name}-thread${count > 1 ? `-${count}` : ''}`
    const now = refs.get(branchRef(branch))
    const isUntouched = now?.commit === copies[branch]
    if (now?.commit === tip) copies[branch] = tip
    // One that the user has deleted or moved stays so until there is something new.
    if (copies[branch] === tip || (now && !isUntouched && (await isAncestor(git, tip, now.commit)))) return branch
    const isFree = now ? branch in copies && !now.folder : true
    if (!isFree || (now && !isUntouched && !(await isAncestor(git, now.commit, tip)))) continue
    await sendCommits(git, git.lender, [tip])
    await moveRefs(git, git.lender, [{ ref: branchRef(branch), to: tip, from: now?.commit ?? null }], 'copy')
    copies[branch] = tip
    return branch
  }
}

/** Secures the worktree and copies its branches to the user's repository. `aside` names a new branch beside its own. */
export async function sync(git: ScratchGit, branch: string, stored: State) {
  const secured = await secure(git, branch, stored)
  const copies = { ...stored.copies }
  let aside: string | null = null
  for (const [name, tip] of await tipsOf(git, branch, secured)) {
    const taken = await copyTo(git, name, tip, secured.all, copies)
    if (name === branch && taken !== name && !(taken in stored.copies)) aside = taken
  }
  const state = { ...secured.state, copies, ...(existsSync(git.own.top) && { archived: null }) }
  await writeState(stateFileOf(git.own.top), state)
  return { state, aside }
}

/** Throws unless the repository in `site.home` has the history that a worktree builds on. */
export async function refuseUnrelated({ home, env }: Site, { path, base, branch }: Worktree): Promise<void> {
  const input = terminated((await findState(stateFileOf(path)))?.pins ?? [base], '\n')
  const { code, stdout } = await tryGit(['cat-file', '--batch-check'], { ...lookingAt(home, env), input })
  if (code !== 0 || stdout.includes(' missing'))
    throw new Refusal(`${home} lacks the commits that ${branch} builds on, so it is not this project’s repository.`)
}
