import * as z from 'zod'
import { ThreadId } from './ids.ts'
import { ChangeList } from './review.ts'

/** What a worktree starts from. `files` are the folder's present ones, uncommitted work included. */
export const Start = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('files') }),
  z.object({ kind: z.literal('branch'), name: z.string().min(1).max(1000) }),
])
export type Start = z.infer<typeof Start>

/** `apply` brings the work home as uncommitted changes. */
export const LandMethod = z.enum(['merge', 'squash', 'apply'])
export type LandMethod = z.infer<typeof LandMethod>

export const Worktree = z.object({
  path: z.string(),
  branch: z.string(),
  /** The branch that its work returns to. Null when it started on a detached HEAD. */
  target: z.string().nullable(),
  /** The user's commit that the thread's own commits follow. */
  base: z.string(),
  /** Its files or commits hold work that the user has not committed. */
  carries: z.boolean(),
  /** `new` until the project's set-up has run in it; `removed` while the thread is archived. */
  state: z.enum(['new', 'ready', 'removed']),
  /** How its work last came home. Null before that, and again once a turn has changed more. */
  landed: LandMethod.nullable(),
})
export type Worktree = z.infer<typeof Worktree>

/** What a project needs in a fresh worktree. */
export const WorktreeSetup = z.object({
  /** Ignored files to copy, written as in .gitignore. */
  copy: z.array(z.string().trim().min(1).max(1000)).max(100),
  /** Runs in the sandbox. Empty for none. */
  command: z.string().trim().max(10_000),
})
export type WorktreeSetup = z.infer<typeof WorktreeSetup>

export const Branches = z.object({
  /** Why this folder can have no worktree, if it cannot. */
  problem: z.string().nullable(),
  current: z.string().nullable(),
  /** Local branches, the latest used first. */
  names: z.array(z.string()),
})
export type Branches = z.infer<typeof Branches>

export const LandingPreview = z.object({
  /** The thread's own changes. `changes/read` opens them. */
  changes: ChangeList,
  conflicts: z.array(z.string()),
  /** Why this method cannot be used now, apart from conflicts. */
  blocker: z.string().nullable(),
  /** The thread's own commits, and the target's that it has not seen. */
  commits: z.int(),
  behind: z.int(),
  /** Ignored files that differ from home's. The checks see them, but they stay in the worktree. */
  leftBehind: z.array(z.string()),
  /** Files whose uncommitted work an Apply would take back, as after a `git stash` or `git clean` in the worktree. */
  takenBack: z.array(z.string()),
  /** The last try to bring the work home failed on its checks. */
  failedChecks: z.boolean(),
  /** These run on the merged result first. */
  checks: z.array(z.object({ command: z.string(), required: z.boolean() })),
  /** A draft for the commit or the pull request. */
  message: z.string(),
  /** Why no pull request can be opened, if none can. */
  publishBlocker: z.string().nullable(),
})
export type LandingPreview = z.infer<typeof LandingPreview>

/** What archiving a thread and its children would interrupt or put away. */
export const ArchivePreview = z.object({
  busy: z.boolean(),
  /** Files whose changes have not come home. They are kept. */
  unmerged: z.int(),
  /** Ignored files and folders of the worktree that tools make again, but for packages and caches. They are deleted. */
  ignored: z.array(z.string()),
})
export type ArchivePreview = z.infer<typeof ArchivePreview>

/** What deleting a thread keeps and erases of its worktree. */
export const WorktreeLosses = z.object({
  /** These stay in the user's repository, with the changes to `unmerged` files that have not come home. */
  branches: z.array(z.string()),
  unmerged: z.int(),
  /** The thread's branch, where it goes because it has no change that has not come home, and the commits that only it has. */
  spent: z.object({ branch: z.string(), commits: z.int() }).nullable(),
  /** What no commit holds, such as ignored files and nested repositories. A folder's name ends in a slash. */
  files: z.array(z.string()),
  stashes: z.array(z.string()),
  tags: z.array(z.string()),
  /** Where the project's repository is gone: the folders that hold the only copy of the thread's work. */
  stranded: z.array(z.string()),
})
export type WorktreeLosses = z.infer<typeof WorktreeLosses>

export const DeletionPreview = z.object({
  busy: z.boolean(),
  /** The thread first, and then its children. */
  threads: z.array(z.object({ id: ThreadId, title: z.string(), worktree: WorktreeLosses.nullable() })),
})
export type DeletionPreview = z.infer<typeof DeletionPreview>
