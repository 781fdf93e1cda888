import type { CommitDraft } from '../../shared/commit.ts'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import { listOf } from '../../shared/wording.ts'
import { programsOfCommit } from '../git/for-commit.ts'
import { headOf } from '../git/repository.ts'
import { commitMessageFor } from '../threads/commits/commits.ts'
import { openInEditor } from '../threads/editor.ts'
import type { Engine } from './engine.ts'

/** A thread's changes: looking at them, committing them, and taking them back. */
export function reviewHandlers(engine: Engine) {
  const { store, permissions, sandbox, lists, changes, commits, worktrees, undo, threads } = engine

  /** The programs that a commit would run, and where. */
  async function hooksOf(threadId: ThreadId): Promise<Pick<CommitDraft, 'programs' | 'runs'>> {
    const programs = programsOfCommit(await sandbox.gitSettings.at(changes.grantedRootOf(threadId)))
    if (permissions.modeOf(store.threads.get(threadId)) === 'full-access') return { programs, runs: 'full-access' }
    return { programs, runs: (await sandbox.status()).state === 'on' ? 'sandboxed' : 'no-sandbox' }
  }

  return {
    'changes/list': ({ threadId, scope }) => changes.list(threadId, scope),
    'changes/read': ({ fileId }) => lists.read(fileId),
    'changes/open': (params) => openInEditor(store, permissions, sandbox, params),
    'changes/revert': undo.revert,
    'changes/restore': undo.restore,
    'undo/preview': ({ action, turnId, ...choice }) => undo.preview({ action, turnId }, choice),
    'undo/apply': ({ action, turnId, ...choice }) => undo.apply({ action, turnId }, choice),

    async 'commit/draft'({ threadId }) {
      const root = changes.grantedRootOf(threadId)
      const [files, head, hooks] = await Promise.all([commits.candidates(threadId), headOf(root), hooksOf(threadId)])
      const own = files.filter((file) => file.own && !file.heldBack)
      const paths = (own.length > 0 ? own : files).map((file) => file.path)
      const message = commitMessageFor(store, store.threads.get(threadId), paths)
      return { branch: head?.branch ?? null, message, files, ...hooks }
    },

    async 'commit/create'({ threadId, unsandboxed, ...order }) {
      const { programs, runs } = await hooksOf(threadId)
      if (runs === 'no-sandbox' && programs.length > 0 && !unsandboxed)
        throw new Refusal(
          `There is no sandbox, so ${listOf(programs)} would run with your rights. Agree to that first.`,
        )
      try {
        const revision = await commits.commit(threads.runtime(threadId), { ...order, sandboxed: runs === 'sandboxed' })
        await worktrees.sync(threadId)
        return revision
      } finally {
        store.feed.thread(threadId, { type: 'changes/outdated' })
      }
    },
  } satisfies Partial<Handlers>
}
