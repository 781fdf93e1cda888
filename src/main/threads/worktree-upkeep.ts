// Keeping each worktree's repository and the user's in step, between turns.
import { existsSync } from 'node:fs'
import { messageOf } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { restoreWorktree } from '../worktrees/archive.ts'
import { endTrial } from '../worktrees/catch-up.ts'
import { keepIgnored } from '../worktrees/keep-ignored.ts'
import { changeWorktree } from '../worktrees/open.ts'
import { connect } from '../worktrees/own-repository.ts'
import { findState, stateFileOf } from '../worktrees/state.ts'
import { showRefs, sync } from '../worktrees/sync.ts'
import type { Services } from './services.ts'
import { lastingCheckoutOf, mayWriteProject, writingFor } from './worktrees/worktrees.ts'

/** Null unless the thread has a worktree in use, whose project Warrant may write to. */
function keptUp(services: Services, threadId: ThreadId) {
  const thread = services.store.threads.find(threadId)
  if (!thread?.worktree || thread.archived || !mayWriteProject(services, thread)) return null
  if (!existsSync(services.store.projects.get(thread.projectId).path)) return null
  return { thread, worktree: thread.worktree, checkout: lastingCheckoutOf(services, thread) }
}

/** Gives the thread its own files back, where they were merged for a landing's checks or an archiving was cut off. */
export async function mendWorktree(services: Services, threadId: ThreadId): Promise<void> {
  const place = keptUp(services, threadId)
  if (!place) return
  const { checkout, worktree } = place
  // Opening one of an earlier version converts it.
  const state =
    (await findState(stateFileOf(worktree.path))) ?? (await changeWorktree(checkout, worktree, async (_, made) => made))
  if (!existsSync(worktree.path)) {
    if (state.archived) await restoreWorktree(checkout, worktree)
  } else if (state.trial)
    await writingFor(services, threadId, 'catch-up', (writer) => endTrial(checkout, worktree, writer))
}

/** At the start. Returns what went wrong; a thread tries again before its next turn. */
export async function mendWorktrees(services: Services): Promise<string[]> {
  const problems: string[] = []
  for (const { id, title, state, worktree } of services.store.threads.active()) {
    if (worktree && state !== 'running')
      await mendWorktree(services, id).catch((error: unknown) => problems.push(`${title}: ${messageOf(error)}`))
  }
  return problems
}

/** Before a turn, the worktree gets to see the user's branches, settings and hooks as they are now. */
export async function readyWorktree(services: Services, { id, state }: Thread): Promise<void> {
  const place = keptUp(services, id)
  if (!place || state === 'running') return
  await services.journals.settle()
  await mendWorktree(services, id)
  const { checkout, worktree } = place
  await changeWorktree(checkout, worktree, async (git, found) => {
    await connect(git, worktree.branch)
    await showRefs(git, worktree.branch, found)
    // A worktree that is gone, or whose index is broken, must still get its turn or a clearer refusal.
    await keepIgnored(git).catch(() => {})
  })
}

/** Secures what the thread has committed, and copies its branch to the user's repository. A failure is told in the thread. */
export async function syncWorktree(services: Services, threadId: ThreadId): Promise<void> {
  const place = keptUp(services, threadId)
  if (!place) return
  const { checkout, worktree } = place
  const text = await changeWorktree(checkout, worktree, (git, state) => sync(git, worktree.branch, state)).then(
    ({ aside }) =>
      aside && `You have ${worktree.branch} checked out or have changed it, so the thread’s commits are on ${aside}.`,
    (error: unknown) => `${worktree.branch} could not be copied to your repository. ${messageOf(error)}`,
  )
  const turn = text && services.store.turns.latest(threadId)
  if (turn) services.timeline.add({ threadId, turnId: turn.id }, { type: 'notice', level: 'warning', text })
}
