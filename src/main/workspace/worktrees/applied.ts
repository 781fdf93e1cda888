import type { RawChange } from '../git-formats.ts'
import { changesBetween, makeCommit, subjects, warrantIdentity } from './commits.ts'
import { filesAtHome, type IndexEntry, sideOf, treeWith } from './files.ts'
import { keptRef } from './refs.ts'
import type { ScratchGit } from './scratch-git.ts'
import type { Work } from './work.ts'

/**
 * Applied work becomes part of the base. To tell when the user has discarded it, one commit records the files as they
 * were applied, with what they can go back to as its ancestors.
 */
function recordOf({ refs, worktree }: Work) {
  const applied = refs.get(keptRef(worktree, 'applied'))?.commit
  if (!applied) return null
  return { applied, beforeLast: `${applied}^2`, beforeAll: `${applied}^`, committed: `${applied}^^` }
}

/** The record for applying `work` now. `revision` is home's HEAD. */
export async function recordApply(git: ScratchGit, work: Work, revision: string): Promise<string> {
  const earlier = recordOf(work)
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

/** Takes out of the base what was applied to a file that has gone back since, which makes it the thread's own again. */
export async function withDiscarded<Seen extends Work>(git: ScratchGit, work: Seen): Promise<Seen> {
  const record = recordOf(work)
  if (!record) return work
  // Each of these lacks the files that are as they were applied.
  const versionsIn = (tree: string) => changesBetween(git, record.applied, tree).then(versionsByPath)
  const [home, base, beforeLast, beforeAll, committed] = await Promise.all([
    filesAtHome(git).then(({ tree }) => versionsIn(tree)),
    versionsIn(work.base),
    versionsIn(record.beforeLast),
    versionsIn(record.beforeAll),
    versionsIn(record.committed),
  ])
  const discarded = [...new Set([...beforeLast.keys(), ...beforeAll.keys()])].flatMap((path) => {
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
