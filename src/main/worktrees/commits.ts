import { Refusal } from '../../shared/errors.ts'
import { fields, lineOf, linesOf, type RawChange, rawChanges } from '../git/formats.ts'
import type { Environment } from '../system/environment.ts'
import type { WorktreeGit } from './worktree-git.ts'

export const subjects = {
  saved: "Save the thread's work",
  caughtUp: 'Catch up before bringing the work home',
}

export const warrantIdentity = {
  GIT_AUTHOR_NAME: 'Warrant',
  GIT_AUTHOR_EMAIL: 'warrant@localhost',
  GIT_COMMITTER_NAME: 'Warrant',
  GIT_COMMITTER_EMAIL: 'warrant@localhost',
}

/** Who git would say makes a commit in the user's folder. Null where it would refuse to. */
export async function userIdentity(git: WorktreeGit): Promise<Environment | null> {
  const naming = Object.entries(git.checkout.env).filter(([name]) => /^(GIT_\w+_(NAME|EMAIL)|EMAIL)$/.test(name))
  const identity: Record<string, string | undefined> = {}
  for (const role of ['GIT_AUTHOR', 'GIT_COMMITTER']) {
    const asked = git.once(git.real, ['var', `${role}_IDENT`], { env: Object.fromEntries(naming) })
    const said = await asked.then(lineOf, () => '')
    const [, name, email] = /^(.+) <(.*)>/.exec(said) ?? []
    if (!name) return null
    identity[`${role}_NAME`] = name
    identity[`${role}_EMAIL`] = email
  }
  return identity
}

export async function makeCommit(
  git: WorktreeGit,
  tree: string,
  parents: string[],
  message: string,
  identity?: Environment,
): Promise<string> {
  if (message.trim() === '') throw new Refusal('Write a commit message first.')
  const env = identity ?? (await userIdentity(git)) ?? warrantIdentity
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])]
  return lineOf(await git.objects(args, { input: `${message.trim()}\n`, env }))
}

/** A commit of `tree` that follows all of `earlier`. It is one of them if that one does already. */
export async function commitAfter(git: WorktreeGit, earlier: string[], tree: string, message: string): Promise<string> {
  const all = [...new Set(earlier)]
  const latest = all.length > 1 ? linesOf(await git.objects(['merge-base', '--independent', ...all])) : all
  const parents = all.filter((commit) => latest.includes(commit))
  const [first] = parents
  if (first && parents.length === 1 && (await treeOf(git, first)) === tree) return first
  return makeCommit(git, tree, parents, message)
}

export const treeOf = async (git: WorktreeGit, commit: string): Promise<string> =>
  lineOf(await git.once(git.objects, ['rev-parse', '--verify', '--end-of-options', `${commit}^{tree}`]))

/** Empty when they share no history. */
export const commonAncestor = async (git: WorktreeGit, one: string, other: string): Promise<string> =>
  one === other ? one : lineOf(await git.once(git.objects, ['merge-base', one, other], { mayFindNothing: true }))

export const isAncestor = async (git: WorktreeGit, earlier: string, later: string): Promise<boolean> =>
  (await commonAncestor(git, earlier, later)) === earlier

export const countCommits = async (git: WorktreeGit, ...range: string[]): Promise<number> =>
  Number(lineOf(await git.objects(['rev-list', '--count', ...range, '--'])))

export async function changesBetween(git: WorktreeGit, from: string, to: string): Promise<RawChange[]> {
  if (from === to) return []
  const asked = ['diff-tree', '-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none', from, to]
  return rawChanges(await git.once(git.objects, asked))
}

export const pathsOf = (files: { path: string }[]): string[] => files.map(({ path }) => path)

export const pathsBetween = async (git: WorktreeGit, from: string, to: string): Promise<string[]> =>
  pathsOf(await changesBetween(git, from, to))

/** The files that the commits in a range touch. */
export async function touchedIn(git: WorktreeGit, ...range: string[]): Promise<Set<string>> {
  const commits = await git.objects(['rev-list', '--ignore-missing', ...range, '--'])
  const listing = ['diff-tree', '--stdin', '-r', '-c', '-z', '--name-only', '--no-renames', '--no-commit-id']
  return new Set(commits.length > 0 ? fields(await git.objects(listing, { input: commits })) : [])
}
