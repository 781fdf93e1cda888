import * as z from 'zod'
import { CheckSettings, Receipt, TestEntry, TestGroup } from './evidence.ts'
import { ThreadId, TurnId } from './ids.ts'
import { method, nothing } from './method.ts'
import { Setup } from './setup.ts'
import { Project, Thread, Turn } from './threads.ts'

/** As the user typed it: a relative one starts from the process's own folder. */
const folder = z.string()

/** A receipt with what it leaves out for brevity. */
export const FullReceipt = z.object({
  receipt: Receipt,
  /** All that stands below the verdict, as plain text. */
  lines: z.array(z.string()),
  groups: z.array(z.object({ group: TestGroup, tests: z.array(TestEntry) })),
  /** The change that the checks judged. Null when no results are stored. */
  judged: z.object({ paths: z.array(z.string()), isMereChangeOfBehaviour: z.boolean() }).nullable(),
})
export type FullReceipt = z.infer<typeof FullReceipt>

export const ListedThread = z.object({ project: Project, thread: Thread })
export type ListedThread = z.infer<typeof ListedThread>

/** For the command line alone. They grant folders by their paths, so an engine with a window refuses them all. */
export const headlessMethods = {
  'headless/setup': method({}, Setup.pick({ sandbox: true, defaultModel: true, configProblem: true })),

  /** With `folder`, only those of its project, whose `root` is returned. The verdicts are brought up to date. */
  'headless/listThreads': method(
    { folder: folder.optional(), archived: z.boolean(), limit: z.int().min(1) },
    z.object({ threads: z.array(ListedThread), hasOlder: z.boolean(), root: z.string().nullable() }),
  ),
  /** With `toUndo`, the changes of an ephemeral run count as one. */
  'headless/latestThread': method({ folder, toUndo: z.boolean().optional() }, Thread),
  /**
   * Grants the folders, and makes a thread or readies the one to `resume`. The grants, the mode and `checks` last as long
   * as the process. `worktree` says that the turn is meant to run in one.
   */
  'headless/openThread': method(
    {
      resume: ThreadId.optional(),
      folder: folder.optional(),
      otherFolders: z.array(folder),
      ephemeral: z.boolean().optional(),
      checks: CheckSettings.optional(),
      worktree: z.boolean(),
    },
    z.object({ thread: Thread, hasRequiredChecks: z.boolean(), notes: z.array(z.string()) }),
  ),
  /** Erases an `ephemeral` thread. Returns the one that holds its changes, if it made any. */
  'headless/endEphemeral': method({ threadId: ThreadId }, ThreadId.nullable()),
  /** Removes a thread whose first turn could not start. One that was used after all stays. */
  'headless/discardThread': method({ threadId: ThreadId }, nothing),
  /** Subscribes to a thread's changes from now on. Unlike its topic, this watches no files and never skips a frame. */
  'headless/follow': method({ subscription: z.string(), threadId: ThreadId }, nothing),

  /** Starts a `checks` turn on all since HEAD, or since its merge base with `base`. With `anyway`, even on no change. */
  'headless/check': method({ threadId: ThreadId, base: z.string().optional(), anyway: z.boolean() }, nothing),
  /** Unlike `turn/stop`, this does not count a turn as completed when only its checks were left. */
  'headless/stop': method({ threadId: ThreadId }, nothing),
  /** Waits for the receipt of a turn that has ended. */
  'headless/receipt': method({ turnId: TurnId }, FullReceipt.nullable()),
  /** Oldest first, once those that a crash cut off have their receipts. */
  'headless/turns': method({ threadId: ThreadId }, z.object({ turns: z.array(Turn), lastUndone: Turn.optional() })),
}
