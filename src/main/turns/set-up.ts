import { Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { Thread } from '../../shared/threads.ts'
import { listOf } from '../../shared/wording.ts'
import { notGranted } from '../access/path-check.ts'
import type { Permissions } from '../access/permissions.ts'
import { type Said, checkMessage } from '../store/queue.ts'
import type { Store } from '../store/store.ts'
import { UNTITLED } from '../store/threads.ts'
import { isFolder } from '../system/paths.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Timeline } from '../threads/timeline.ts'
import { titleFrom } from '../threads/titles.ts'
import { type NewMessage, refuseIfArchived } from '../threads/turn-input.ts'
import type { Worktrees } from '../threads/worktrees/worktrees.ts'
import { awaitAndReport } from '../tools/command-report.ts'
import { runCommand } from '../tools/run-command.ts'
import type { ToolContext } from '../tools/tool.ts'
import { copyIgnored } from '../worktrees/copy.ts'
import type { TurnContext } from './context.ts'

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

/** Readies the folder that a turn works in. `checkModel` throws unless the thread's model can be used. */
export function createSetUp(
  store: Store,
  timeline: Timeline,
  permissions: Permissions,
  worktrees: Worktrees,
  checkModel: (thread: Thread) => Promise<unknown>,
) {
  /** Throws unless a turn can run there. */
  async function readyFolder(thread: Thread): Promise<void> {
    await worktrees.ready(thread)
    refuseIfArchived(thread)
    if (!(await isFolder(thread.cwd))) {
      const remedy = thread.worktree
        ? 'Archive and restore the thread to make it again.'
        : 'Put it back, or relink the project to its new place.'
      throw new Refusal(`The folder ${thread.cwd} is missing. ${remedy}`)
    }
    if (!permissions.canRead(thread, thread.cwd)) throw notGranted(permissions.leftBehindBy(thread) ?? thread.cwd)
  }

  /** Checks a message, finds its attachments, and makes the worktree that it asks for. */
  async function accept({ thread, secrets, attachments }: ThreadRuntime, message: NewMessage): Promise<Said> {
    const text = checkMessage(message.text, message.attachments)
    const said = { text, attachments: await attachments.forMessage(message.attachments) }
    if (!message.worktree || thread.worktree) return said
    if (thread.state !== 'new') throw new Refusal('Only a new thread can move to a worktree.')
    // A turn that cannot start should leave no worktree.
    await Promise.all([readyFolder(thread), checkModel(thread), secrets.refresh()])
    const name = thread.title === UNTITLED ? titleFrom(secrets.hide(text)) : thread.title
    store.threads.update(thread.id, await worktrees.create(thread, name, message.worktree))
    return said
  }

  /** Gives a fresh worktree the project's ignored files, and runs its set-up command. A failure is tried again next turn. */
  async function prepareWorktree({ place, tools }: TurnContext): Promise<void> {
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
      await tools.gate.arrived('all')
      const remedy = 'Continue runs it again; the project’s settings can change it.'
      if (!(await runOwnCommand(command, worktree.path, tools)))
        throw new Refusal(`The worktree’s set-up command failed. ${remedy}`)
    }
    const arrival = worktrees.arrivals.pending(worktree.path)
    if (!arrival) return markReady(thread.id)
    if (arrival.coming.length > 0)
      timeline.notice(place, 'info', `The worktree gets its own copy of ${listOf(arrival.coming, 4)}.`)
    // A copy that is cut off starts again with the next turn.
    arrival.done.then((isWhole) => isWhole && markReady(thread.id)).catch(console.error)
  }

  function markReady(threadId: ThreadId): void {
    const worktree = store.threads.find(threadId)?.worktree
    if (worktree?.state === 'new') store.threads.update(threadId, { worktree: { ...worktree, state: 'ready' } })
  }

  return { readyFolder, accept, prepareWorktree, arrivals: worktrees.arrivals }
}

export type SetUp = ReturnType<typeof createSetUp>
