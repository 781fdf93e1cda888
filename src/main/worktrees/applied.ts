import { fields, type RawChange } from '../git/formats.ts'
import { changesBetween, makeCommit, subjects, warrantIdentity } from './commits.ts'
import { filesAtHome, type IndexEntry, sideOf, treeWith } from './files.ts'
import { keptCommit, keptRef } from './refs.ts'
import type { ScratchGit } from './scratch-git.ts'
import { targetOf, type Work } from './work.ts'

type Based = Pick<Work, 'refs' | 'worktree' | 'base'>

/**
 * Applied work becomes part of the base. To tell when the user has discarded it, one commit records the files as they
 * were applied, with what they can go back to as its ancestors.
 */
async function recordOf(git: ScratchGit, { refs, worktree }: Based) {
  const applied = await keptCommit(git, refs, keptRef(worktree, 'applied'))
  if (!applied) return null
  return { applied, beforeLast: `${applied}^2`, beforeAll: `${applied}^`, committed: `${applied}^^` }
}

/** The record for applying `work` now. `revision` is home's HEAD. */
export async function recordApply(git: ScratchGit, work: Work, revision: string): Promise<string> {
  const earlier = await recordOf(git, work)
  let tree = `${work.base}^{tree}`
  if (earlier) {
    const [applied, uncommitted] = await Promise.all([
      changesBetween(git, earlier.applied, earlier.beforeAll),
      changesBetween(git, revision, work.base).then(versionsByPath),
    ])
    const originals = applied.filter(({ path }) => uncommitted.has(path)).map((change) => sideOf(change, 1))
    tree = await treeWith(git, tree, originals)
  }
  const beforeAll = await makeCommit(git, tree, [revision], subjects.beforeApplying, warrantIdentity)
  return makeCommit(git, work.tree, [beforeAll, work.base], subjects.applied, warrantIdentity)
}

const versionsByPath = (changes: RawChange[]) => new Map(changes.map((change) => [change.path, sideOf(change, 1)]))

const isSame = (one: IndexEntry | undefined, other: IndexEntry | undefined): boolean =>
  one?.blob === other?.blob && one?.mode === other?.mode

/** The files that the user's commits have changed since `revision`, here or on the branch that the work is for. */
async function committedSince(git: ScratchGit, work: Based, revision: string): Promise<Set<string>> {
  const tips = ['HEAD', targetOf(work)?.commit ?? 'HEAD']
  const commits = await git.real(['rev-list', '--ignore-missing', ...tips, `^${revision}`, '--'])
  const listing = ['diff-tree', '--stdin', '-r', '-z', '--name-only', '--no-renames', '--no-commit-id']
  return new Set(commits.length > 0 ? fields(await git.standIn(listing, { input: commits })) : [])
}

/** Takes out of the base what was applied to a file that has gone back since, which makes it the thread's own again. */
export async function withDiscarded<Seen extends Based>(git: ScratchGit, work: Seen): Promise<Seen> {
  const record = await recordOf(git, work)
  if (!record) return work
  // Each of these lacks the files that are as they were applied.
  const versionsIn = (tree: string) => changesBetween(git, record.applied, tree).then(versionsByPath)
  const [home, base, beforeLast, beforeAll, committed, kept] = await Promise.all([
    filesAtHome(git).then(({ tree }) => versionsIn(tree)),
    versionsIn(work.base),
    versionsIn(record.beforeLast),
    versionsIn(record.beforeAll),
    versionsIn(record.committed),
    committedSince(git, work, record.committed),
  ])
  const discarded = [...new Set([...beforeLast.keys(), ...beforeAll.keys()])].flatMap((path) => {
    // What was committed has come home. To take it out again is the user's edit.
    if (kept.has(path)) return []
    const now = home.get(path)
    const lacksAll = (version: IndexEntry | undefined) =>
      version && (isSame(version, beforeAll.get(path)) || isSame(version, committed.get(path)))
    // A catch-up has taken the discarding in already.
    if (!now || isSame(now, base.get(path)) || lacksAll(base.get(path))) return []
    if (isSame(now, beforeLast.get(path))) return [now]
    return lacksAll(now) ? (beforeAll.get(path) ?? []) : []
  })
  if (discarded.length === 0) return work
  const tree = await treeWith(git, work.base, discarded)
  return { ...work, base: await makeCommit(git, tree, [work.base], subjects.discarded, warrantIdentity) }
}
