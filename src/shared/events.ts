import * as z from 'zod'
import { AllowedHost, AllowedTool, Grant, PendingApproval, ProjectRules, Rule, Unprotected } from './access.ts'
import { DesktopEvent } from './desktop.ts'
import { CheckProgress } from './evidence.ts'
import { ItemId, ProjectId, TerminalId, ThreadId } from './ids.ts'
import { Item } from './items.ts'
import { McpServer } from './mcp.ts'
import { Note } from './notes.ts'
import { Setup } from './setup.ts'
import { Collision, Project, QueuedMessage, Terminal, Thread, Turn } from './threads.ts'

export const Permissions = z.object({
  grants: z.array(Grant),
  rules: z.array(Rule),
  hosts: z.array(AllowedHost),
  tools: z.array(AllowedTool),
  unprotected: z.array(Unprotected),
  projectRules: z.array(ProjectRules),
})
export type Permissions = z.infer<typeof Permissions>

export const AppState = z.object({
  setup: Setup,
  projects: z.array(Project),
  /** Each project's latest page of threads, and any that is pinned, running, unread, or in a worktree. Newest first. */
  threads: z.array(Thread),
  approvals: z.array(PendingApproval),
  permissions: Permissions,
  collisions: z.array(Collision),
  /** The projects whose folder was not there at the last look. */
  missing: z.array(ProjectId),
  mcp: z.array(McpServer),
})
export type AppState = z.infer<typeof AppState>

export const ItemPage = z.object({ items: z.array(Item), turns: z.array(Turn), hasEarlier: z.boolean() })
export type ItemPage = z.infer<typeof ItemPage>

export const ThreadState = ItemPage.extend({
  terminals: z.array(Terminal),
  queue: z.array(QueuedMessage),
  /** Of the running turn, while its checks run. */
  checking: CheckProgress.nullable(),
  /** Its own and its project's. */
  notes: z.array(Note),
  /** Goes up with each `changes/outdated`. */
  changesVersion: z.int(),
  /** Goes up with each `step/changed`. */
  steps: z.int(),
})
export type ThreadState = z.infer<typeof ThreadState>

export const AppEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('app/snapshot'), state: AppState }),
  z.object({ type: z.literal('app/changed'), changes: AppState.omit({ threads: true }).partial() }),
  z.object({ type: z.literal('thread/changed'), thread: Thread }),
  z.object({ type: z.literal('thread/deleted'), threadId: ThreadId }),
])
export type AppEvent = z.infer<typeof AppEvent>

export const ThreadEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread/snapshot'), state: ThreadState }),
  z.object({ type: z.literal('turn/changed'), turn: Turn }),
  z.object({ type: z.literal('item/changed'), item: Item }),
  /** More text for a message, reasoning summary or command's output. */
  z.object({ type: z.literal('item/delta'), itemId: ItemId, text: z.string() }),
  /** A list of changes may be out of date: files, edits or the repository changed. */
  z.object({ type: z.literal('changes/outdated') }),
  /** A request to the model began or ended. */
  z.object({ type: z.literal('step/changed') }),
  z.object({ type: z.literal('checks/changed'), checking: CheckProgress.nullable() }),
  z.object({ type: z.literal('queue/changed'), queue: z.array(QueuedMessage) }),
  z.object({ type: z.literal('notes/changed'), notes: z.array(Note) }),
  z.object({ type: z.literal('terminals/changed'), terminals: z.array(Terminal) }),
])
export type ThreadEvent = z.infer<typeof ThreadEvent>

/** How many lines a terminal keeps above its screen. */
export const SCROLLBACK_LINES = 5000

export const TerminalEvent = z.discriminatedUnion('type', [
  /** Replaces all that was shown. With a size, it is a picture of a screen of that size. */
  z.object({
    type: z.literal('terminal/snapshot'),
    data: z.string(),
    size: z.object({ cols: z.int(), rows: z.int() }).optional(),
  }),
  z.object({ type: z.literal('terminal/data'), data: z.string() }),
  z.object({ type: z.literal('terminal/exit'), exitCode: z.int() }),
])
export type TerminalEvent = z.infer<typeof TerminalEvent>

/** How many turns run in the engine's own process. Those of a `warrant exec` beside it do not count. */
const RunningEvent = z.object({ type: z.literal('running/snapshot'), turns: z.int() })

export const Topic = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('app') }),
  z.object({ kind: z.literal('thread'), threadId: ThreadId }),
  z.object({ kind: z.literal('terminal'), terminalId: TerminalId }),
  z.object({ kind: z.literal('desktop') }),
  z.object({ kind: z.literal('running') }),
])
export type Topic = z.infer<typeof Topic>

/**
 * A subscription's first frame is a snapshot, and `seq` counts up by one. Frames are skipped when the client
 * is far behind with `subscription/ack`; once it has caught up, the next frame is a new snapshot.
 */
export const Frame = z.object({
  subscription: z.string(),
  seq: z.int(),
  event: z.union([AppEvent, ThreadEvent, TerminalEvent, DesktopEvent, RunningEvent]),
})
export type Frame = z.infer<typeof Frame>
