import * as z from 'zod'
import { Access, Decision, Mode, RuleEffect } from './access.ts'
import { Attachment, AttachmentIds } from './attachments.ts'
import { chatGptMethods } from './chatgpt.ts'
import { checkMethods } from './check-methods.ts'
import { CommitDraft } from './commit.ts'
import { Step, StepContext } from './context.ts'
import { desktopMethods } from './desktop.ts'
import { ItemPage, Topic } from './events.ts'
import { headlessMethods } from './headless-methods.ts'
import { historyMethods } from './history-methods.ts'
import {
  AllowedToolId,
  AttachmentId,
  ChoiceId,
  GrantId,
  HostId,
  ItemId,
  ProjectId,
  QueuedId,
  RuleId,
  TerminalId,
  ThreadId,
  TurnId,
} from './ids.ts'
import { knowledgeMethods } from './knowledge.ts'
import { limits } from './limits.ts'
import { mcpMethods } from './mcp.ts'
import { method, nothing, OutputPage, path } from './method.ts'
import { ModelChoice, ModelFacts, ProviderDraft } from './models.ts'
import { noteMethods } from './notes.ts'
import { parallelMethods } from './parallel-methods.ts'
import { ChangeList, ChangeScope, FileDiff, Reversal, ReversalPreview, Storage, UndoChoice } from './review.ts'
import { secretMethods } from './secrets.ts'
import { FolderChoice } from './setup.ts'
import { QueuedMessage, Thread } from './threads.ts'
import { webMethods } from './web.ts'
import { Start } from './worktrees.ts'

const subscription = z.string().min(1).max(64)
const fileId = z.string().max(200)
const megabytes = z.int().min(1).max(10_000_000)
const cells = z.int().min(1).max(1000)

const provider = ModelChoice.shape.provider

export const methods = {
  ...checkMethods,
  ...parallelMethods,
  ...historyMethods,
  ...knowledgeMethods,
  ...noteMethods,
  ...mcpMethods,
  ...webMethods,
  ...secretMethods,
  ...chatGptMethods,
  ...desktopMethods,
  ...headlessMethods,

  /** The client names the subscription, so that it can listen before the snapshot is sent. */
  'subscription/open': method({ subscription, topic: Topic }, nothing),
  /** Says that every frame up to `seq` has been handled. */
  'subscription/ack': method({ subscription, seq: z.int() }, nothing),
  'subscription/close': method({ subscription }, nothing),

  /** The local servers that are running now, with their models. */
  'provider/discover': method(
    {},
    z.array(z.object({ preset: z.string(), baseUrl: z.string(), models: z.array(z.string()) })),
  ),
  /** Makes a real request, and saves nothing. Returns the server's models; empty when it keeps no list. */
  'provider/test': method({ draft: ProviderDraft }, z.array(z.string())),
  /** Tests first, with `model` too. Saves the provider, or updates the one with that address and API, and makes `model`, if given, the default. */
  'provider/connect': method({ draft: ProviderDraft, model: ModelChoice.shape.model.optional() }, nothing),
  /** Forgets it and its typed key. */
  'provider/remove': method({ provider }, nothing),
  'provider/testSaved': method({ provider }, z.array(z.string())),
  'model/list': method({ provider }, z.array(z.string())),
  'model/describe': method({ provider, model: ModelChoice.shape.model }, ModelFacts),
  'model/setDefault': method({ choice: ModelChoice }, nothing),
  /** Reads config.toml and the sign-in again, which another process may have changed. */
  'setup/read': method({}, nothing),
  /** Reads config.toml and probes the sandbox again. */
  'setup/refresh': method({}, nothing),

  /** Desktop only: opens the system's dialog. Null when the user cancels. */
  'folder/choose': method({ create: z.boolean() }, FolderChoice.nullable()),
  /** Browser only. A null path is the home folder; a leading `~` is understood. */
  'folder/list': method(
    { path: path.nullable() },
    z.object({
      path: z.string(),
      parent: z.string().nullable(),
      folders: z.array(z.object({ name: z.string(), path: z.string() })),
    }),
  ),
  /** Browser only. With `create`, makes the folder, which must not exist yet. */
  'folder/pick': method({ path, create: z.boolean() }, FolderChoice),

  /** Grants the folder (for reading only in that mode), and returns a new thread in it. */
  'project/open': method({ choiceId: ChoiceId, useRepositoryRoot: z.boolean(), mode: Mode }, Thread),
  /** Makes a new copy of the sample project. `task` is the message that its script answers. */
  'project/openSample': method({}, z.object({ thread: Thread, task: z.string() })),
  'project/consent': method({ projectId: ProjectId, digest: z.string(), given: z.boolean() }, nothing),

  'thread/create': method({ projectId: ProjectId }, Thread),
  /** The page of threads that follows `after` in the sidebar, without archived ones. */
  'thread/list': method({ after: ThreadId }, z.array(Thread)),
  'thread/items': method({ threadId: ThreadId, before: z.int(), count: z.int().min(1).max(2000).optional() }, ItemPage),
  'thread/setMode': method({ threadId: ThreadId, mode: Mode }, nothing),
  /** The running commands that this change of mode would end. */
  'thread/previewMode': method(
    { threadId: ThreadId, to: z.union([z.object({ mode: Mode }), z.object({ planning: z.boolean() })]) },
    z.array(z.string()),
  ),
  /** Holds from the next turn. */
  'thread/setModel': method({ threadId: ThreadId, choice: ModelChoice.nullable() }, nothing),
  /** The limit is on the thread's whole cost, and holds at once. */
  'thread/setSpendingLimit': method({ threadId: ThreadId, dollars: z.number().positive().nullable() }, nothing),
  /** Runs a turn that only replaces the model's history with a summary. */
  'thread/compact': method({ threadId: ThreadId }, nothing),

  /** Returns once the message is stored. When it is refused, nothing was stored. With `worktree`, a new thread moves to one first. */
  'turn/start': method(
    { threadId: ThreadId, text: z.string(), attachments: AttachmentIds, worktree: Start.optional() },
    nothing,
  ),
  /** Goes on after a turn that did not complete, without a new message. */
  'turn/continue': method({ threadId: ThreadId }, nothing),
  'turn/stop': method({ threadId: ThreadId }, nothing),
  /** Looks at the files of the listed threads again, since only those on show are watched. */
  'verdicts/refresh': method({}, nothing),

  /** Stores the message. If the model is not at work by now, it starts a turn, and checks that still run are cancelled. */
  'queue/add': method(
    { threadId: ThreadId, when: QueuedMessage.shape.when, text: z.string(), attachments: AttachmentIds },
    nothing,
  ),
  /** Refused once the message has been sent. With `attachments`, it keeps only those. */
  'queue/edit': method(QueuedMessage.partial({ attachments: true }).shape, nothing),
  'queue/remove': method({ id: QueuedId }, nothing),
  /** After a turn that did not complete, the queue waits. This starts a turn with one of its messages. */
  'queue/send': method({ id: QueuedId }, nothing),

  /** A page of a thread's requests, newest first. A null `before` is the latest page. */
  'context/steps': method({ threadId: ThreadId, before: z.int().nullable() }, z.array(Step)),
  'context/read': method({ threadId: ThreadId, step: z.int() }, StepContext),

  'changes/list': method({ threadId: ThreadId, scope: ChangeScope }, ChangeList),
  /** For a file of any list or preview that was fetched lately. */
  'changes/read': method({ fileId }, FileDiff),
  /** Takes back a file's change, or one hunk of it, and keeps later edits. Returns the id with which to put it back. */
  'changes/revert': method(
    { threadId: ThreadId, scope: ChangeScope, fileId, hunk: z.int().min(0).nullable() },
    z.string(),
  ),
  'changes/restore': method({ threadId: ThreadId, revertId: z.string().max(64) }, nothing),
  /** Opens the user's editor. One that runs in a terminal opens in a new terminal of the thread, which is returned. */
  'changes/open': method({ threadId: ThreadId, path, line: z.int().min(1) }, TerminalId.nullable()),
  'commit/draft': method({ threadId: ThreadId }, CommitDraft),
  /** Commits these files of the draft, and returns the short revision. `unsandboxed` agrees to hooks without a sandbox. */
  'commit/create': method(
    {
      threadId: ThreadId,
      message: z.string().trim().min(1).max(100_000),
      fileIds: z.array(fileId).min(1),
      unsandboxed: z.boolean().optional(),
    },
    z.string(),
  ),

  'undo/preview': method({ ...Reversal.shape, ...UndoChoice.shape }, ReversalPreview),
  /** Changes every file or none. */
  'undo/apply': method({ ...Reversal.shape, ...UndoChoice.shape }, nothing),
  /**
   * Copies the thread up to just before or after a turn, and leaves the original as it is. With `rewind`, the turns
   * that are left out are taken back first. With `text`, the new thread starts on that message.
   */
  'thread/fork': method(
    {
      turnId: TurnId,
      at: z.enum(['before', 'after']),
      rewind: UndoChoice.nullable(),
      text: z.string().nullable(),
    },
    Thread,
  ),

  'command/output': method({ itemId: ItemId, offset: z.int().min(0) }, OutputPage),
  'thread/export': method(
    { threadId: ThreadId, format: z.enum(['markdown', 'json']) },
    z.object({ name: z.string(), text: z.string() }),
  ),

  'storage/read': method({}, Storage),
  'storage/setCap': method({ megabytes }, Storage),
  /** What each thread would lose by clearing one of these, or by a cap of so many megabytes: undos, and bytes of logs. */
  'storage/preview': method(
    { action: z.union([z.enum(['snapshots', 'logs']), megabytes]) },
    z.array(z.object({ project: z.string(), title: z.string(), turns: z.int(), logs: z.number() })),
  ),
  /** Leaves what running turns are using. */
  'storage/clear': method({ what: z.enum(['snapshots', 'logs', 'caches']) }, Storage),

  /** The picture of an `image_view` item, or one of an `mcp_tool_call`'s, as a data URL. */
  'image/read': method({ itemId: ItemId, index: z.int().min(0).optional() }, z.string()),
  /** Keeps a file, given in base64, for a message of this thread. */
  'attachment/add': method({ threadId: ThreadId, name: z.string().min(1).max(255), data: z.string() }, Attachment),
  /** An image as a data URL, or the start of any other file as text. */
  'attachment/read': method({ threadId: ThreadId, id: AttachmentId }, z.string()),
  /** For one that was taken out of a draft. It stays if a message has it. */
  'attachment/remove': method({ threadId: ThreadId, id: AttachmentId }, nothing),

  'approval/decide': method({ itemId: ItemId, decision: Decision }, nothing),

  'grant/add': method(
    { projectId: ProjectId, choiceId: ChoiceId, useRepositoryRoot: z.boolean(), access: Access },
    nothing,
  ),
  /** Grants what a command's obstacle offers. */
  'grant/accept': method({ itemId: ItemId, scope: z.enum(['thread', 'always']) }, nothing),
  /** Also ends the running commands that could reach the folder. */
  'grant/revoke': method({ grantId: GrantId }, nothing),
  'rule/add': method({ projectId: ProjectId, effect: RuleEffect, prefix: z.string().max(1000) }, nothing),
  'rule/revoke': method({ ruleId: RuleId }, nothing),
  'host/revoke': method({ hostId: HostId }, nothing),
  'tool/revoke': method({ id: AllowedToolId }, nothing),
  'unprotected/revoke': method({ id: z.string().max(64) }, nothing),

  /** Starts the user's own shell in the thread's folder, outside the sandbox. */
  'terminal/open': method({ threadId: ThreadId, cols: cells, rows: cells }, TerminalId),
  'terminal/write': method({ terminalId: TerminalId, data: z.string().max(limits.message) }, nothing),
  'terminal/resize': method({ terminalId: TerminalId, cols: cells, rows: cells }, nothing),
  /** Ends the shell or command, with all that it started. */
  'terminal/close': method({ terminalId: TerminalId }, nothing),
  /** Makes a command's port reachable from this machine's browser, and returns its address. */
  'port/expose': method({ terminalId: TerminalId, port: z.int().min(1).max(65_535) }, z.string()),

  /** Desktop only. */
  'link/open': method({ url: z.url({ protocol: /^https?$/, error: 'only http and https links are opened' }) }, nothing),
}

export type Method = keyof typeof methods
export type Params<Name extends Method> = z.infer<(typeof methods)[Name]['params']>
export type Result<Name extends Method> = z.infer<(typeof methods)[Name]['result']>

export function isMethod(name: unknown): name is Method {
  return typeof name === 'string' && Object.hasOwn(methods, name)
}

export type Handlers = { [Name in Method]: (params: Params<Name>) => Result<Name> | Promise<Result<Name>> }
