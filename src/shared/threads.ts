import * as z from 'zod'
import { Mode } from './access.ts'
import { Attachment } from './attachments.ts'
import { CheckSettings, Receipt, ReceiptSummary } from './evidence.ts'
import { ContestId, ProjectId, QueuedId, TerminalId, ThreadId, TurnId } from './ids.ts'
import { ModelChoice, Remedy, Usage } from './models.ts'
import { Worktree, WorktreeSetup } from './worktrees.ts'

export const Project = z.object({
  id: ProjectId,
  name: z.string(),
  path: z.string(),
  /** The mode that new threads start in. */
  mode: Mode,
  /** The sample project, whose model is a script. */
  scripted: z.boolean(),
  /** Null until the user has set any. */
  checks: CheckSettings.nullable(),
  worktreeSetup: WorktreeSetup,
})
export type Project = z.infer<typeof Project>

/** `stopped` by the user; `interrupted` when Warrant ended; `paused` at a limit or by the repeat guard. */
export const TurnStatus = z.enum(['running', 'completed', 'failed', 'stopped', 'interrupted', 'paused'])
export type TurnStatus = z.infer<typeof TurnStatus>

/** An explorer only reads. A writer works in a worktree of its own. */
export const ChildRole = z.enum(['explorer', 'writer'])

export const Thread = z.object({
  id: ThreadId,
  projectId: ProjectId,
  title: z.string(),
  cwd: z.string(),
  mode: Mode,
  /** The latest turn's status, or `new` before the first. */
  state: z.enum(['new', ...TurnStatus.options]),
  /** How far the latest turn's plan has come. */
  progress: z.object({ done: z.int(), total: z.int() }).nullable(),
  /** Null follows the default model. */
  model: ModelChoice.nullable(),
  /** Null follows the project's. */
  checks: CheckSettings.nullable(),
  /** Null until a turn has ended. */
  receipt: ReceiptSummary.nullable(),
  usage: Usage,
  /** How full the model's context was after the last response. The window is null when it is unknown. */
  context: z.object({ tokens: z.int(), window: z.int().nullable() }).nullable(),
  /** A turn pauses once the thread has spent `dollars` beyond `from`. Continue moves `from` up to what is spent. */
  spendingLimit: z.object({ dollars: z.number(), from: z.number() }).nullable(),
  /** When the thread was made or last sent a message. */
  updatedAt: z.number(),
  /** Null when it works in the project's folder. An explorer has its parent's `cwd` and none of its own. */
  worktree: Worktree.nullable(),
  /** For a child agent. Its mode, access and spending limit are its parent's, and its cost counts there too. */
  parent: z.object({ id: ThreadId, role: ChildRole, number: z.int() }).nullable(),
  /** The best of N that it is an attempt in. */
  contestId: ContestId.nullable(),
  /** Its turn is `running`, but waits until fewer than `limits.runningTurns` others are. */
  waiting: z.boolean(),
  /** Its turn is `running`, but only its checks are: a new message cancels them. */
  checking: z.boolean(),
  /** It is read-only, whatever its mode, until the user approves a plan. */
  planning: z.boolean(),
  /** A turn has ended since the user last looked. */
  unread: z.boolean(),
  pinned: z.boolean(),
  archived: z.boolean(),
})
export type Thread = z.infer<typeof Thread>

/** A message that waits: `steer` for the running turn's next step, `next` for the turn's end, `plan` for that too, in plan mode. */
export const QueuedMessage = z.object({
  id: QueuedId,
  when: z.enum(['steer', 'next', 'plan']),
  text: z.string(),
  attachments: z.array(Attachment),
})
export type QueuedMessage = z.infer<typeof QueuedMessage>

export const Turn = z.object({
  id: TurnId,
  /** Without the model, a `checks` turn runs checks, and a `landing` turn brings a worktree's work home. */
  kind: z.enum(['work', 'compact', 'checks', 'landing']),
  status: TurnStatus,
  /** Why it failed or paused. */
  error: z.string().nullable(),
  remedy: Remedy.nullish(),
  model: z.string(),
  usage: Usage,
  /** Null while it runs, for a compaction, and for a moment after a stop or a crash. */
  receipt: Receipt.nullable(),
  /** `none`: it changed nothing. `gone`: its snapshots were cleared. `inherited`: it ran in the thread that this was forked from. */
  undo: z.enum(['none', 'ready', 'undone', 'gone', 'inherited']),
  startedAt: z.number(),
  endedAt: z.number().nullable(),
})
export type Turn = z.infer<typeof Turn>

/** A shell of the user's, or a command of the agent's. It is listed while any of its processes lives. */
export const Terminal = z.object({
  id: TerminalId,
  kind: z.enum(['shell', 'command']),
  title: z.string(),
  /** False for a command without a pseudo-terminal: it takes no input, and its lines end in a bare LF. */
  interactive: z.boolean(),
  /** The TCP ports that a command listens on. */
  ports: z.array(z.int()),
})
export type Terminal = z.infer<typeof Terminal>

/** Two threads have changed these files, and the work of neither has been committed to the project's branch. */
export const Collision = z.object({ threads: z.tuple([ThreadId, ThreadId]), paths: z.array(z.string()) })
export type Collision = z.infer<typeof Collision>

/** One side of a best of N. The size is that of all its changes, and the time that of all its turns. */
export const Attempt = z.object({
  thread: Thread,
  model: z.string(),
  /** The one behind the thread's verdict. */
  receipt: Receipt.nullable(),
  files: z.int(),
  added: z.int(),
  removed: z.int(),
  durationMs: z.number(),
  answer: z.string(),
})
export type Attempt = z.infer<typeof Attempt>
