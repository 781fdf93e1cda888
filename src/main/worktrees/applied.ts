// Applied work becomes part of the base. The state records the files as they were applied, and what they can go back
// to, in order to tell when the user has discarded it.
import { lineOf, type RawChange } from '../git/formats.ts'
import { changesBetween, touchedIn } from './commits.ts'
import { checkoutFiles, type IndexEntry, sideOf, treeWith } from './files.ts'
import type { State } from './state.ts'
import type { WorktreeGit } from './worktree-git.ts'

type Applied = State['applied']

/** The record for turning the checkout's files from `beforeLast` into `files`. `revision` is the checkout's HEAD. */
export async function recordApply(git: WorktreeGit, earlier: Applied, now: Omit<NonNullable<Applied>, 'beforeAll'>) {
  if (!earlier) return { ...now, beforeAll: now.beforeLast }
  const [applied, uncommitted] = await Promise.all([
    changesBetween(git, earlier.files, earlier.beforeAll),
    changesBetween(git, now.revision, now.beforeLast).then(versionsByPath),
  ])
  const originals = sideOf(applied, 'after').filter(({ path }) => uncommitted.has(path))
  return { ...now, beforeAll: await treeWith(git, now.beforeLast, originals) }
}

const versionsByPath = (changes: RawChange[]) => new Map(sideOf(changes, 'after').map((file) => [file.path, file]))

const isSame = (one: IndexEntry | undefined, other: IndexEntry | undefined): boolean =>
  one?.blob === other?.blob && one?.mode === other?.mode

/** The files that the user's commits have changed since `revision`, here or on the branch that the work is for. */
async function committedSince(git: WorktreeGit, revision: string, target = revision): Promise<Set<string>> {
  const head = await git.real(['rev-parse', '--verify', '--quiet', 'HEAD'], { mayFindNothing: true }).then(lineOf)
  return touchedIn(git, head || target, target, `^${revision}`)
}

/** Takes out of the base what was applied to a file that has gone back since, which makes it the thread's own again. */
export async function withDiscarded(git: WorktreeGit, record: Applied, baseTree: string, target?: string) {
  if (!record) return baseTree
  // Each of these lacks the files that are as they were applied.
  const versionsIn = (tree: string) => changesBetween(git, record.files, tree).then(versionsByPath)
  const [present, base, beforeLast, beforeAll, committed, kept] = await Promise.all([
    checkoutFiles(git).then(({ tree }) => versionsIn(tree)),
    versionsIn(baseTree),
    versionsIn(record.beforeLast),
    versionsIn(record.beforeAll),
    versionsIn(record.revision),
    committedSince(git, record.revision, target),
  ])
  const discarded = [...new Set([...beforeLast.keys(), ...beforeAll.keys()])].flatMap((path) => {
    // What was committed has come home. To take it out again is the user's edit.
    if (kept.has(path)) return []
    const now = present.get(path)
    const lacksAll = (version: IndexEntry | undefined) =>
      version && (isSame(version, beforeAll.get(path)) || isSame(version, committed.get(path)))
    // A catch-up has taken the discarding in already.
    if (!now || isSame(now, base.get(path)) || lacksAll(base.get(path))) return []
    if (isSame(now, beforeLast.get(path))) return [now]
    return lacksAll(now) ? (beforeAll.get(path) ?? []) : []
  })
  return treeWith(git, baseTree, discarded)
}
