import type { CommitDraft } from '../../../shared/commit.ts'
import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import type { ChangedFile } from '../../../shared/review.ts'
import { listOf } from '../../../shared/wording.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { ChangeLists } from '../../changes/diffs/lists.ts'
import type { ChangeTrackers } from '../../changes/tracking/change-trackers.ts'
import { programsOfCommit } from '../../git/for-commit.ts'
import { headOf } from '../../git/repository.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Secrets } from '../../secrets/secrets.ts'
import type { Store } from '../../store/store.ts'
import type { ThreadChanges } from '../changes.ts'
import type { Feed } from '../feed.ts'
import type { ThreadRuntime } from '../runtime.ts'
import type { Worktrees } from '../worktrees/worktrees.ts'
import { commitFor, type CommitOrder } from './confined-commit.ts'
import { commitMessageFor } from './message.ts'
import { whoseFiles } from './own-files.ts'

interface CommitsNeeds {
  store: Store
  feed: Feed
  permissions: Permissions
  sandbox: Sandbox
  lists: ChangeLists
  trackers: ChangeTrackers
  secrets: Secrets
  changes: ThreadChanges
  worktrees: Worktrees
}

/** Drafts and makes commits of a thread's files. */
export function createCommits({
  store,
  feed,
  permissions,
  sandbox,
  lists,
  trackers,
  secrets,
  changes,
  worktrees,
}: CommitsNeeds) {
  const sort = (threadId: ThreadId, files: ChangedFile[]) =>
    whoseFiles({ store, lists, secrets, trackers, sandbox }, threadId, files)
  const commit = (runtime: ThreadRuntime, order: CommitOrder) =>
    commitFor({ store, lists, permissions, sandbox }, runtime, order)

  async function whereHooksRun(threadId: ThreadId) {
    if (permissions.modeOf(store.threads.get(threadId)) === 'full-access') return 'full-access'
    return (await sandbox.status()).state === 'on' ? 'sandboxed' : 'no-sandbox'
  }

  async function draft(threadId: ThreadId): Promise<CommitDraft> {
    const root = changes.grantedRootOf(threadId)
    const [listed, head, setup, runs] = await Promise.all([
      changes.list(threadId, { kind: 'uncommitted' }),
      headOf(root),
      sandbox.gitSettings.at(root),
      whereHooksRun(threadId),
    ])
    if (listed.problem && listed.files.length === 0) throw new Refusal(listed.problem)
    const files = await sort(threadId, listed.files)
    const own = files.filter((file) => file.own && !file.heldBack)
    const paths = (own.length > 0 ? own : files).map((file) => file.path)
    const message = commitMessageFor(store, store.threads.get(threadId), paths)
    return { branch: head?.branch ?? null, message, files, programs: programsOfCommit(setup), runs }
  }

  /** `unsandboxed`: there is no sandbox, and the user lets the hooks run without one. */
  async function create(
    runtime: ThreadRuntime,
    { unsandboxed, ...order }: { fileIds: string[]; message: string; unsandboxed?: boolean | undefined },
  ) {
    const threadId = runtime.thread.id
    const runs = await whereHooksRun(threadId)
    const programs = programsOfCommit(await sandbox.gitSettings.at(changes.grantedRootOf(threadId)))
    if (runs === 'no-sandbox' && programs.length > 0 && !unsandboxed)
      throw new Refusal(`There is no sandbox, so ${listOf(programs)} would run with your rights. Agree to that first.`)
    try {
      const revision = await commit(runtime, { ...order, sandboxed: runs === 'sandboxed' })
      await worktrees.sync(threadId)
      return revision
    } finally {
      feed.thread(threadId, { type: 'changes/outdated' })
    }
  }

  return { draft, create, sort, commit }
}

export type Commits = ReturnType<typeof createCommits>
