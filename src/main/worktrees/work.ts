import { lstat } from 'node:fs/promises'
import { Refusal } from '../../shared/errors.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { branchRef } from '../git/formats.ts'
import { nullIfMissing } from '../system/disk.ts'
import { withDiscarded } from './applied.ts'
import { changesBetween, commitAfter, commonAncestor, isAncestor, pathsBetween, touchedIn, treeOf } from './commits.ts'
import { type Files, filesInWorktree, sideOf, treeTaking } from './files.ts'
import { headIn } from './own-repository.ts'
import { type Ref, refsOf } from './refs.ts'
import type { State } from './state.ts'
import { mergeTrees } from './three-way.ts'
import type { WorktreeGit } from './worktree-git.ts'

type Start = Pick<State, 'upstream' | 'base'>

/** What a thread has made, as of one moment. Its own changes are the difference from `base` to `tree`. */
export interface Work extends Pick<State, 'head' | 'upstream' | 'base'> {
  tree: string
  worktree: Worktree
  state: State
  /** The branch of the checkout that it returns to. */
  target: Ref | undefined
  /** The ref that a commit in the worktree moves. */
  headRef: string
  /** Null when its folder is gone or put away. During a trial, these files are not `tree`. */
  working: Files | null
}

export type LiveWork = Work & { working: Files }

export async function isPresent({ own: { top } }: WorktreeGit): Promise<boolean> {
  const stats = await lstat(top).catch(nullIfMissing)
  if (stats && !stats.isDirectory()) throw new Refusal(`${top} is not the worktree that Warrant made.`)
  return stats !== null
}

/** These trees with the user's uncommitted work, but for `except` and the files where it conflicts with any of them. */
async function carriedOnto(git: WorktreeGit, { upstream, base }: Start, trees: string[], except: string[] = []) {
  const sides = { base: await treeOf(git, upstream), other: base }
  const merges = []
  for (const thread of trees) merges.push({ thread, ...(await mergeTrees(git, { ...sides, thread })) })
  const conflicts = [...except, ...merges.flatMap((merged) => merged.conflicts)]
  return Promise.all(merges.map(({ tree, thread }) => treeTaking(git, tree, thread, conflicts)))
}

/** Like `carriedOnto`. What the user has committed since is left out of the thread's files, which may have taken it back. */
export async function withUncommitted(git: WorktreeGit, work: Work, trees: string[], except: string[] = []) {
  const { upstream, target } = work
  const committed = target && target.commit !== upstream ? await pathsBetween(git, upstream, target.commit) : []
  const own = new Set(committed.length > 0 ? await ownPaths(git, work) : [])
  return carriedOnto(git, work, trees, [...except, ...committed.filter((path) => own.has(path))])
}

/** What the thread has merged or rebased onto by itself is not its own. */
async function withMergedIn(git: WorktreeGit, { upstream, base }: State, head: string, target: string | undefined) {
  const shared = target && target !== upstream && head !== upstream ? await commonAncestor(git, head, target) : ''
  if (!shared || (await isAncestor(git, shared, upstream))) return { upstream, base }
  const isNewer = (await isAncestor(git, upstream, shared)) || !(await isAncestor(git, upstream, head))
  if (!isNewer) return { upstream, base }
  const [carried = base] = await carriedOnto(git, { upstream, base }, [await treeOf(git, shared)])
  return { upstream: shared, base: carried }
}

/** Takes a trial out of the files, and leaves what was written since. */
async function withoutTrial(git: WorktreeGit, { trial }: State, tree: string): Promise<string> {
  if (!trial) return tree
  const merged = await mergeTrees(git, { base: trial.during, thread: tree, other: trial.before })
  return treeTaking(git, merged.tree, tree, merged.conflicts)
}

/** The files that the worktree was given, and that its commits lack. */
async function writtenBy(git: WorktreeGit, { upstream, base, trial }: State) {
  const carried = await changesBetween(git, await treeOf(git, upstream), base)
  const tried = trial ? await changesBetween(git, trial.before, trial.during) : []
  const added = [...carried, ...tried].filter(({ status }) => status === 'A')
  return sideOf(added, 'after')
}

/** Changes nothing but adds objects. */
export async function workIn(git: WorktreeGit, worktree: Worktree, state: State): Promise<Work> {
  const targetRef = branchRef(worktree.target ?? '')
  const [present, refs, at] = await Promise.all([
    isPresent(git),
    refsOf(git, git.repository, targetRef),
    headIn(git.inOwn),
  ])
  const target = worktree.target === null ? undefined : refs.get(targetRef)
  const head = at?.commit ?? state.head
  const working = present ? await filesInWorktree(git, head, await writtenBy(git, state)) : null
  const { upstream, base } = await withMergedIn(git, state, head, target?.commit)
  const files = working?.tree ?? state.archived
  // Of a folder that was deleted, the commits are left.
  const [tree = base] = files
    ? [await withoutTrial(git, state, files)]
    : await carriedOnto(git, { upstream, base }, [await treeOf(git, head)])
  const work = { worktree, state, target, head, headRef: at?.ref ?? 'HEAD', upstream, tree, working }
  return { ...work, base: await withDiscarded(git, git.checkout.isOrphan ? null : state.applied, base, target?.commit) }
}

export const goneMessage = ({ path }: Worktree): string =>
  `The worktree ${path} is gone. Archive the thread and restore it to get its commits back.`

export async function liveWorkIn(git: WorktreeGit, worktree: Worktree, state: State): Promise<LiveWork> {
  const { working, ...work } = await workIn(git, worktree, state)
  if (!working) throw new Refusal(goneMessage(worktree))
  return { ...work, working }
}

export const ownPaths = (git: WorktreeGit, { base, tree }: Work): Promise<string[]> => pathsBetween(git, base, tree)

/** The files in which the base has work that the user has not committed, then or since. */
export async function carriedPaths(git: WorktreeGit, { upstream, base, target }: Work): Promise<string[]> {
  const then = await pathsBetween(git, await treeOf(git, upstream), base)
  if (then.length === 0 || !target) return then
  const since = new Set(await pathsBetween(git, target.commit, base))
  return then.filter((path) => since.has(path))
}

/** Whether the thread's commits would take uncommitted work of the user's along. */
export async function holdsUncommitted(git: WorktreeGit, work: Work): Promise<boolean> {
  const { state, head, upstream, target } = work
  if (head === upstream) return false
  const carried = await carriedPaths(git, work)
  if (state.tainted || carried.length === 0) return state.tainted
  const touched = await touchedIn(git, head, `^${upstream}`, `^${target?.commit ?? upstream}`)
  return carried.some((path) => touched.has(path))
}

/**
 * The thread's own changes as a commit after its others. In `entangled` they cannot be told from the user's
 * uncommitted work, so the commit has both.
 */
export async function commitOwn(git: WorktreeGit, { base, tree, head, upstream }: Work, message: string) {
  const sides = { base, thread: tree, other: await treeOf(git, upstream) }
  const { tree: own, conflicts } = await mergeTrees(git, sides)
  const commit = await commitAfter(git, [head, upstream], await treeTaking(git, own, tree, conflicts), message)
  return { commit, entangled: conflicts }
}
