import { Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import { runOwnCommand } from '../threads/own-commands.ts'
import type { Services } from '../threads/services.ts'
import type { Place } from '../threads/timeline.ts'
import { checkoutOf } from '../threads/worktrees/worktrees.ts'
import type { ToolContext } from '../tools/tool.ts'
import { copyIgnored } from '../worktrees/copy.ts'

/** Gives a fresh worktree the project's ignored files, and runs its set-up command. A failure is tried again next turn. */
export async function setUpWorktree(services: Services, place: Place, context: ToolContext): Promise<void> {
  const { store, feed, timeline, permissions } = services
  const thread = store.threads.get(place.threadId)
  const { worktree } = thread
  if (worktree?.state !== 'new' || permissions.modeOf(thread) === 'read-only') return
  const { copy, command } = store.projects.get(thread.projectId).worktreeSetup
  const notice = (level: 'info' | 'warning', text: string) => timeline.add(place, { type: 'notice', level, text })

  if (copy.length > 0) {
    const { copied, missed } = await copyIgnored(checkoutOf(services, thread), worktree, copy)
    if (copied.length > 0) notice('info', `Copied into the worktree: ${listOf(copied, 8)}.`)
    if (missed.length > 0) notice('warning', `Not copied into the worktree: ${listOf(missed, 8)}.`)
  }
  if (command) {
    notice('info', 'Setting up the worktree.')
    if (!(await runOwnCommand(command, worktree.path, context)))
      throw new Refusal(
        'The worktree’s set-up command failed. Continue runs it again; the project’s settings can change it.',
      )
  }
  feed.updateThread(thread.id, { worktree: { ...worktree, state: 'ready' } })
}
