import * as z from 'zod'
import { ApprovalRequest, Decision, Obstacle } from './access.ts'
import { Attachment } from './attachments.ts'
import { FileChange } from './changes.ts'
import { CheckMark, Receipt } from './evidence.ts'
import { ItemId, TerminalId, ThreadId, TurnId } from './ids.ts'
import { NoteScope } from './notes.ts'
import { ChildRole } from './threads.ts'
import { LandMethod } from './worktrees.ts'

export const PlanStep = z.object({ step: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })
export type PlanStep = z.infer<typeof PlanStep>

/** `mode`: the thread's mode allows it without a question. */
export const AllowedBy = z.enum(['mode', 'user', 'rule'])
export type AllowedBy = z.infer<typeof AllowedBy>

export const Source = z.object({ url: z.string(), title: z.string() })
export type Source = z.infer<typeof Source>

export const ItemBody = z.discriminatedUnion('type', [
  z.object({ type: z.literal('user_message'), text: z.string(), attachments: z.array(Attachment).optional() }),
  z.object({ type: z.literal('agent_message'), text: z.string(), sources: z.array(Source).optional() }),
  z.object({ type: z.literal('reasoning'), text: z.string() }),
  z.object({
    type: z.literal('command_execution'),
    command: z.string(),
    cwd: z.string(),
    sandboxed: z.boolean(),
    /** Warrant itself runs required checks, and commits a verified turn. */
    askedBy: z.enum(['model', 'warrant']),
    allowedBy: AllowedBy,
    /** Set when the model's command runs a check. */
    check: CheckMark.nullable(),
    /** Names a terminal of the thread for as long as that terminal is listed. */
    terminalId: TerminalId,
    startedAt: z.number(),
    /** The end of the output as printed, escape codes included. */
    output: z.string(),
    outputCut: z.boolean(),
    exitCode: z.int().nullable(),
    timedOut: z.boolean(),
    durationMs: z.number().nullable(),
    obstacle: Obstacle.nullable(),
  }),
  z.object({ type: z.literal('command_input'), command: z.string(), chars: z.string() }),
  z.object({ type: z.literal('file_change'), changes: z.array(FileChange), allowedBy: AllowedBy }),
  z.object({ type: z.literal('todo_list'), steps: z.array(PlanStep), explanation: z.string().nullable() }),
  z.object({ type: z.literal('image_view'), path: z.string(), mime: z.string(), file: z.string() }),
  z.object({
    type: z.literal('approval'),
    request: ApprovalRequest,
    /** Null while it waits, and when the turn or command ended first. */
    decision: Decision.nullable(),
    /** `nobody`: a headless run, where the answer is always no. */
    decidedBy: z.enum(['user', 'rule', 'nobody']).nullable(),
  }),
  /** In progress while Warrant waits, until the time `at`, to send a request. Attempt 0 waits out another thread's rate limit. */
  z.object({ type: z.literal('retry'), cause: z.string(), attempt: z.int(), of: z.int(), at: z.number() }),
  /** From here on the model has this summary in place of what came before. The window keeps showing everything. */
  z.object({ type: z.literal('compaction'), summary: z.string() }),
  /** A call that was malformed or refused, so that nothing ran. */
  z.object({ type: z.literal('tool_error'), tool: z.string(), message: z.string() }),
  z.object({
    type: z.literal('notice'),
    level: z.enum(['info', 'warning']),
    text: z.string(),
    /** Where it says that values were hidden: the files that they are from. */
    secretFiles: z.array(z.string()).optional(),
  }),
  /** A look at something, which changed nothing. `tools` is a search among MCP tools. */
  z.object({
    type: z.literal('exploration'),
    action: z.enum(['read', 'search', 'outline', 'skill', 'tools', 'resource']),
    /** A pattern, a name, or a path as the thread's folder sees it. */
    subject: z.string(),
    /** The file to open, where there is one. */
    file: z.object({ path: z.string(), line: z.int() }).nullable(),
    /** Such as "lines 1–80" or "12 matches in 3 files". */
    outcome: z.string(),
  }),
  z.object({ type: z.literal('web_search'), query: z.string(), sources: z.array(Source) }),
  /** `url` is where the redirects ended. */
  z.object({ type: z.literal('web_fetch'), url: z.string(), title: z.string(), outcome: z.string() }),
  z.object({
    type: z.literal('mcp_tool_call'),
    server: z.string(),
    tool: z.string(),
    /** Indented JSON. */
    arguments: z.string(),
    allowedBy: AllowedBy,
    /** The start of the result as text, or what went wrong. */
    result: z.string(),
    /** `image/read` takes the index of one. */
    images: z.array(z.object({ file: z.string(), mime: z.string() })),
    /** It timed out or was cut off, so it may or may not have had its effect. */
    outcomeUnknown: z.boolean(),
  }),
  z.object({ type: z.literal('note'), scope: NoteScope, text: z.string() }),
  /** In progress while the child works. */
  z.object({
    type: z.literal('child_agent'),
    threadId: ThreadId,
    role: ChildRole,
    task: z.string(),
    answer: z.string(),
    receipt: Receipt.nullable(),
  }),
  /** A worktree's work came home: the thread's own, or with `child` a child's into this thread's files. */
  z.object({
    type: z.literal('landing'),
    method: LandMethod,
    /** The branch that moved, and its short revision. Null for `apply`. */
    branch: z.string().nullable(),
    revision: z.string().nullable(),
    paths: z.array(z.string()),
    child: z.object({ threadId: ThreadId, title: z.string() }).nullable(),
  }),
])
export type ItemBody = z.infer<typeof ItemBody>
export type BodyOf<Type extends ItemBody['type']> = Extract<ItemBody, { type: Type }>

/** `interrupted`: stopped by the user, or cut off when Warrant ended. */
export const ItemStatus = z.enum(['in_progress', 'completed', 'failed', 'interrupted'])
export type ItemStatus = z.infer<typeof ItemStatus>

export const Item = z.object({
  id: ItemId,
  turnId: TurnId,
  /** Orders a thread's items, and is the cursor for paging. */
  position: z.int(),
  status: ItemStatus,
  body: ItemBody,
})
export type Item = z.infer<typeof Item>
