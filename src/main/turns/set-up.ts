import { Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import type { Permissions } from '../access/permissions.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from '../threads/feed.ts'
import type { Place, Timeline } from '../threads/timeline.ts'
import type { Worktrees } from '../threads/worktrees/worktrees.ts'
import { awaitAndReport } from '../tools/command-report.ts'
import { runCommand } from '../tools/run-command.ts'
import type { ToolContext } from '../tools/tool.ts'
import { copyIgnored } from '../worktrees/copy.ts'

interface Needs {
  store: Store
  feed: Feed
  timeline: Timeline
  permissions: Permissions
  worktrees: Worktrees
}

const TIMEOUT_MS = 30 * 60_000

/** Runs a command on Warrant's own account, through the same gate as the model's. Returns whether it succeeded. */
async function runOwnCommand(command: string, cwd: string, context: ToolContext): Promise<boolean> {
  const wanted = { command, cwd, escalate: false, reason: null, tty: false, timeoutMs: TIMEOUT_MS }
  const { effect } = await runCommand({ ...wanted, askedBy: 'warrant' }, context, (started) =>
    awaitAndReport(started, 2 * TIMEOUT_MS, context),
  )
  context.signal.throwIfAborted()
  return effect !== 'failed'
}

/** Gives a fresh worktree the project's ignored files, and runs its set-up command. A failure is tried again next turn. */
export async function setUpWorktree(
  { store, feed, timeline, permissions, worktrees }: Needs,
  place: Place,
  context: ToolContext,
): Promise<void> {
  const thread = store.threads.get(place.threadId)
  const { worktree } = thread
  if (worktree?.state !== 'new' || permissions.modeOf(thread) === 'read-only') return
  const { copy, command } = store.projects.get(thread.projectId).worktreeSetup

  if (copy.length > 0) {
    const { copied, missed } = await copyIgnored(worktrees.checkoutOf(thread), worktree, copy)
    if (copied.length > 0) timeline.notice(place, 'info', `Copied into the worktree: ${listOf(copied, 8)}.`)
    if (missed.length > 0) timeline.notice(place, 'warning', `Not copied into the worktree: ${listOf(missed, 8)}.`)
  }
  if (command) {
    timeline.notice(place, 'info', 'Setting up the worktree.')
    if (!(await runOwnCommand(command, worktree.path, context)))
      throw new Refusal(
        'The worktree’s set-up command failed. Continue runs it again; the project’s settings can change it.',
      )
  }
  feed.updateThread(thread.id, { worktree: { ...worktree, state: 'ready' } })
}
