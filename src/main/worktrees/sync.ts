import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Worktree } from '../../shared/worktrees.ts'
import { unfinishedIn } from '../git/checkouts.ts'
import { branchOf, branchRef, linesOf, terminated } from '../git/formats.ts'
import { lookingAt } from '../git/repository.ts'
import { tryGit } from '../git/run.ts'
import type { Environment } from '../system/environment.ts'
import { isAncestor } from './commits.ts'
import { textIn } from './kept.ts'
import { AUTOSTASHES, connect, headIn, ownRefs, writePackedRefs } from './own-repository.ts'
import { moveRefs, type Ref, refsOf, sendCommits, warrantRefsOf } from './refs.ts'
import { findState, type State, stateFileOf, writeState } from './state.ts'
import type { WorktreeGit } from './worktree-git.ts'

const SHOWN = ['refs/heads', 'refs/tags', 'refs/remotes', 'refs/notes']

/** Shows the worktree the user's refs as they are now. Returns them all, and those that are not copies of its own. */
export async function showRefs(git: WorktreeGit, branch: string, { copies }: State) {
  const all = await refsOf(git, git.lender, ...SHOWN, warrantRefsOf(git))
  const isOwn = (ref: string) => ref === branchRef(branch) || ref.replace(branchRef(''), '') in copies
  const isUsers = ([ref, { commit }]: [string, Ref]) =>
    ref.startsWith(warrantRefsOf(git)) ? ref.endsWith(commit) : !isOwn(ref)
  const theirs = new Map([...all].filter(isUsers))
  const shown = new Map([...theirs].filter(([ref]) => !ref.startsWith(warrantRefsOf(git))))
  const copy = all.get(branchRef(branch))
  if (copy && copy.commit !== copies[branch]) shown.set(`refs/remotes/user/${branch}`, copy)
  await writePackedRefs(git, shown)
  return { all, theirs }
}

/** Takes in what is new in the user's repository, and secures all that the worktree's own holds, and `more` commits. */
export async function secure(git: WorktreeGit, branch: string, stored: State, more: string[] = []) {
  await connect(git, branch)
  const { all, theirs } = await showRefs(git, branch, stored)
  const [head, refs] = await Promise.all([headIn(git.inOwn), ownRefs(git)])
  const state = { ...stored, head: head?.commit ?? stored.head }
  const { own, pins } = await keepObjects(git, state, [...refs.values(), ...more], theirs)
  return { state: { ...state, pins }, all, refs, commits: own }
}

type Secured = Awaited<ReturnType<typeof secure>>

/** The thread's branch has its commits, also where it has gone on to make them on another branch or on none. */
export async function tipsOf(git: WorktreeGit, branch: string, { state, refs, commits }: Secured) {
  const own = refs.get(branchRef(branch)) ?? state.head
  const isSettled = !unfinishedIn(git.own.gitFolder)
  const isAhead = isSettled && (await isAncestor(git, own, state.head))
  const tip = isAhead ? state.head : own
  const tips = new Map([[branch, tip]])
  for (const [ref, commit] of refs) {
    const name = branchOf(ref)
    if (name && commits.has(commit) && !(await isAncestor(git, commit, tip)))
      tips.set(`${branch}-${name.replaceAll('/', '-')}`, commit)
  }
  const held = await Promise.all([...tips.values()].map((each) => isAncestor(git, state.head, each)))
  if (isSettled && commits.has(state.head) && !held.includes(true)) tips.set(`${branch}-detached`, state.head)
  return tips
}

type Copies = State['copies']

/**
 * The branch of the user's repository for a commit. Where they have `name` checked out, or have committed to it, that
 * is a branch beside it. Unless it `moves`, it is left as it is.
 */
export async function branchFor(git: WorktreeGit, name: string, tip: string, refs: Map<string, Ref>, copies: Copies) {
  for (let count = 0; ; count++) {
    const branch = count === 0 ? name : `${name}-thread${count > 1 ? `-${count}` : ''}`
    const now = refs.get(branchRef(branch))
    const isChanged = now && now.commit !== copies[branch]
    // One that the user has deleted or moved stays so until there is something new.
    if (copies[branch] === tip || (isChanged && (await isAncestor(git, tip, now.commit))))
      return { branch, moves: false }
    const isFree = !now || (branch in copies && !now.folder)
    if (isFree && (!isChanged || (await isAncestor(git, now.commit, tip)))) return { branch, moves: true }
  }
}

/** Copies a commit to the user's repository, and records that in `copies`. Returns the branch that holds it. */
export async function copyTo(git: WorktreeGit, name: string, tip: string, refs: Map<string, Ref>, copies: Copies) {
  const { branch, moves } = await branchFor(git, name, tip, refs, copies)
  const from = refs.get(branchRef(branch))?.commit ?? null
  if (moves) {
    if (![...refs.values()].some(({ commit }) => commit === tip)) await sendCommits(git, git.lender, [tip])
    await moveRefs(git, git.lender, [{ ref: branchRef(branch), to: tip, from }], 'copy')
  }
  if (moves || from === tip) copies[branch] = tip
  return branch
}

/** Secures the worktree and copies its branches to the user's repository. `aside` names a new branch beside its own. */
export async function sync(git: WorktreeGit, branch: string, stored: State) {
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

/** Whether the repository in `folder` has the commits that a worktree borrows. */
export async function hasHistoryOf(folder: string, { path, base }: Worktree, env: Environment): Promise<boolean> {
  if (!existsSync(join(folder, '.git'))) return false
  const input = terminated((await findState(stateFileOf(path)))?.pins ?? [base], '\n')
  const { code, stdout } = await tryGit(['cat-file', '--batch-check'], { ...lookingAt(folder, env), input })
  return code === 0 && !stdout.includes(' missing')
}

/** Files that name a commit which may be on no ref, while git is at work on it. */
const HOLDERS = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'ORIG_HEAD', ...AUTOSTASHES]

const asInput = (lines: string[]) => ({ input: terminated(lines, '\n') })

/**
 * Makes the worktree safe from whatever becomes of the user's branches, and from its own commands. The user's commits
 * that it builds on get a ref in their repository, and every other object that it needs is copied among its kept
 * files. `tips` are its refs, and `theirs` the user's. `own` are the commits that only the thread has.
 */
async function keepObjects(git: WorktreeGit, state: State, tips: string[], theirs: Map<string, Ref>) {
  const { upstream, head, base, applied, trial, archived } = state
  const texts = await Promise.all(HOLDERS.map((name) => textIn(join(git.own.gitFolder, name))))
  const held = texts.join(' ').match(/[0-9a-f]{40,64}/g) ?? []
  const named = [upstream, head, applied?.revision ?? head, ...tips, ...held]
  const list = (options: string[], input: string[]) =>
    git.inOwn(['rev-list', '--ignore-missing', ...options, '--stdin'], asInput(input)).then(linesOf)
  const [starts, history] = await Promise.all([
    list(['--no-walk'], named),
    list(['--boundary', '--reflog'], [...named, ...[...theirs.values()].map(({ commit }) => `^${commit}`)]),
  ])
  const own = new Set(history.filter((line) => !line.startsWith('-')))
  const others = [...starts, ...history].filter((line) => !own.has(line))
  const borrowed = [...new Set(others.map((line) => line.replace('-', '')))]
  const pins = borrowed.length > 1 ? linesOf(await git.objects(['merge-base', '--independent', ...borrowed])) : borrowed

  const trees = [base, archived ?? base, ...Object.values({ ...applied, ...trial })]
  const needed = await list(
    ['--objects', '--no-object-names', '--missing=allow-any', '--indexed-objects'],
    [...named, ...own, ...trees, ...borrowed.flatMap((commit) => [`^${commit}`, `^${commit}^{tree}`])],
  )
  await copyObjects(git, needed)

  const wanted = new Map(pins.map((commit) => [warrantRefsOf(git) + commit, commit]))
  const added = [...wanted].filter(([ref]) => !theirs.has(ref)).map(([ref, to]) => ({ ref, to }))
  const spent = [...theirs.keys()].filter((ref) => ref.startsWith(warrantRefsOf(git)) && !wanted.has(ref))
  const moves = [...added, ...spent.map((ref) => ({ ref, to: null }))]
  await moveRefs(git, git.lender, moves, 'keep what a worktree builds on')
  return { own, pins }
}

async function copyObjects(git: WorktreeGit, ids: string[]): Promise<void> {
  if (ids.length === 0) return
  const keptAlone = { ...asInput(ids), env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: '' } }
  const answers = linesOf(await git.objects(['cat-file', '--batch-check=', '--buffer'], keptAlone))
  const lacking = answers.map((answer) => answer.replace(' missing', ''))
  const pack = ['pack-objects', '--quiet', join(git.own.kept, 'objects', 'pack', 'pack')]
  if (lacking.length > 0) await git.objects(pack, asInput(lacking))
}
