import * as z from 'zod'
import { AttachmentIds } from './attachments.ts'
import { ContestId, ProjectId, ThreadId } from './ids.ts'
import { limits } from './limits.ts'
import { method, nothing } from './method.ts'
import { ModelChoice } from './models.ts'
import { Attempt } from './threads.ts'
import { Branches, LandingPreview, LandMethod, Start, WorktreeSetup } from './worktrees.ts'

const message = z.string().trim().min(1).max(100_000)

/** Worktrees, bringing their work home, and best of N. */
export const parallelMethods = {
  'project/branches': method({ projectId: ProjectId }, Branches),
  'project/setWorktreeSetup': method({ projectId: ProjectId, setup: WorktreeSetup }, nothing),

  /** Changes nothing. */
  'landing/preview': method({ threadId: ThreadId, method: LandMethod }, LandingPreview),
  /**
   * Starts a `landing` turn, which merges in the worktree, runs the checks there, and only then touches the user's
   * branch or files. A conflict or a failing check fails that turn. With `anyway`, checks run only if one is required.
   */
  'landing/start': method({ threadId: ThreadId, method: LandMethod, message, anyway: z.boolean().optional() }, nothing),
  /** Leaves the conflicts marked in the worktree, and starts a turn that asks the model to resolve them. */
  'landing/handOver': method({ threadId: ThreadId, method: LandMethod }, nothing),
  /** Pushes the branch and opens a pull request, titled by the message's first line. Returns its address. */
  'landing/publish': method({ threadId: ThreadId, message }, z.string()),

  /** Sends the message to one worktree for each model (null is the thread's). The thread, which must be new, is the first. */
  'contest/start': method(
    {
      threadId: ThreadId,
      text: z.string(),
      attachments: AttachmentIds,
      start: Start,
      models: z.array(ModelChoice.nullable()).min(2).max(limits.attempts),
    },
    ContestId,
  ),
  /** Best evidence first. Archived attempts are included. */
  'contest/read': method({ contestId: ContestId }, z.array(Attempt)),
  /** Stops and archives the other attempts. */
  'contest/keep': method({ threadId: ThreadId }, nothing),
}
