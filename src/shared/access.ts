import * as z from 'zod'
import { FileChange } from './changes.ts'
import { AllowedToolId, GrantId, HostId, ItemId, ProjectId, RuleId, ThreadId } from './ids.ts'

export const Mode = z.enum(['read-only', 'ask', 'auto', 'full-access'])
export type Mode = z.infer<typeof Mode>

/** The widest mode that the settings allow, and the setting that says so. */
export const ModeLimit = z.object({ mode: Mode, cause: z.string() })
export type ModeLimit = z.infer<typeof ModeLimit>

export function narrowed(mode: Mode, limit: ModeLimit | null): Mode {
  return limit && Mode.options.indexOf(mode) > Mode.options.indexOf(limit.mode) ? limit.mode : mode
}

/** `write` includes reading. */
export const Access = z.enum(['read', 'write'])
export type Access = z.infer<typeof Access>

/** Without a thread, a grant, rule or host holds for every thread of its project. */
const holder = { projectId: ProjectId, threadId: ThreadId.nullable() }

export const Grant = z.object({
  id: GrantId,
  ...holder,
  path: z.string(),
  access: Access,
  /** For a linked worktree or a submodule: the git folder elsewhere that commands get the same access to. */
  gitFolder: z.string().nullable(),
})
export type Grant = z.infer<typeof Grant>

/** `allow` spares the question for a sandboxed command; `allow-outside` also lets it leave the sandbox. */
export const RuleEffect = z.enum(['allow', 'allow-outside', 'deny'])
export type RuleEffect = z.infer<typeof RuleEffect>

/** `prefix` is a command's first words, written as in a shell: `npm run test`. */
export const RuleText = z.object({ effect: RuleEffect, prefix: z.string() })
export type RuleText = z.infer<typeof RuleText>

export const Rule = RuleText.extend({ id: RuleId, ...holder })
export type Rule = z.infer<typeof Rule>

export const Reach = z.enum(['public', 'loopback', 'private', 'link-local'])
export type Reach = z.infer<typeof Reach>

export const AllowedHost = z.object({ id: HostId, ...holder, host: z.string(), port: z.int(), reach: Reach })
export type AllowedHost = z.infer<typeof AllowedHost>

/** An MCP tool that runs without a question. `identity` ties it to the server's command or address at the time. */
export const AllowedTool = z.object({
  id: AllowedToolId,
  ...holder,
  server: z.string(),
  tool: z.string(),
  identity: z.string(),
})
export type AllowedTool = z.infer<typeof AllowedTool>

/** The rules that a project ships in its own folder. They count only once the user consents to this content. */
export const ProjectRules = z.object({
  projectId: ProjectId,
  file: z.string(),
  digest: z.string(),
  rules: z.array(RuleText),
  problem: z.string().nullable(),
  consent: z.enum(['waiting', 'given', 'refused']),
})
export type ProjectRules = z.infer<typeof ProjectRules>

export const FormField = z.object({
  name: z.string(),
  label: z.string(),
  description: z.string(),
  /** `one` and `many` pick from `options`. */
  type: z.enum(['text', 'number', 'integer', 'boolean', 'one', 'many']),
  options: z.array(z.object({ value: z.string(), label: z.string() })),
  required: z.boolean(),
  initial: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).nullable(),
})
export type FormField = z.infer<typeof FormField>

/** A file or folder that no snapshot holds, and why. */
export const Irreversible = z.object({ path: z.string(), why: z.string() })
export type Irreversible = z.infer<typeof Irreversible>

/** A path that commands may change though no snapshot holds it. It is relative to the thread's folder when inside it. */
export const Unprotected = z.object({ id: z.string(), ...holder, path: z.string() })
export type Unprotected = z.infer<typeof Unprotected>

export const ApprovalRequest = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('command'),
    command: z.string(),
    cwd: z.string(),
    cause: z.enum(['escalation', 'mode', 'destructive', 'no-sandbox']),
    sandboxed: z.boolean(),
    /** Warrant's own words: what would be destroyed, or why there is no sandbox. */
    warning: z.string().nullable(),
    /** The model's words. */
    reason: z.string().nullable(),
    /** Prefixes that would spare this question next time. With none, only "once" can be chosen. */
    proposedRules: z.array(z.string()),
  }),
  /** Warrant wants to run the project's checks itself. "Always" and a denial are remembered for the project. */
  z.object({ kind: z.literal('checks'), commands: z.array(z.string()), sandboxed: z.boolean() }),
  /** The model wants to type into a running command that the user had to approve. Only "once" can be chosen. */
  z.object({ kind: z.literal('input'), command: z.string(), chars: z.string(), sandboxed: z.boolean() }),
  /** Only "once" can be chosen. */
  z.object({ kind: z.literal('patch'), changes: z.array(FileChange) }),
  /** Granted for the thread or always. */
  z.object({ kind: z.literal('folder'), path: z.string(), access: Access, reason: z.string() }),
  /** Changes to what Warrant could not bring back. "Once" covers the rest of the turn. */
  z.object({
    kind: z.literal('irreversible'),
    paths: z.array(Irreversible),
    command: z.string().nullable(),
    reason: z.string().nullable(),
  }),
  /** "Once" covers the command that asked, until it ends. */
  z.object({
    kind: z.literal('host'),
    host: z.string(),
    port: z.int(),
    reach: Reach,
    /** Null for a name not looked up yet: the look-up itself could carry data out, so it waits for consent. */
    address: z.string().nullable(),
    /** For `web_fetch`, the address of the page. */
    command: z.string(),
  }),
  /** A call of an MCP server's tool. `arguments` is indented JSON. */
  z.object({
    kind: z.literal('tool'),
    server: z.string(),
    tool: z.string(),
    identity: z.string(),
    description: z.string(),
    arguments: z.string(),
    /** The thread is read-only and the tool may write, so only "once" can be chosen. */
    onlyOnce: z.boolean(),
    /** The server is a project's, and runs in the thread's sandbox. */
    sandboxed: z.boolean().optional(),
  }),
  /** The model's question. The answer is one of the choices, or the user's own words. */
  z.object({ kind: z.literal('question'), question: z.string(), choices: z.array(z.string()) }),
  /** Approving ends plan mode. The answer is the plan, in Markdown, as the user left it. */
  z.object({ kind: z.literal('plan'), plan: z.string() }),
  /** The model wants every thread of the project to be told this. */
  z.object({ kind: z.literal('note'), text: z.string() }),
  /** An MCP server's question: fields to fill in, whose answer is a JSON object, or else a page to visit. */
  z.object({
    kind: z.literal('form'),
    server: z.string(),
    message: z.string(),
    fields: z.array(FormField),
    url: z.string().nullable(),
  }),
])
export type ApprovalRequest = z.infer<typeof ApprovalRequest>

export const Scope = z.enum(['once', 'thread', 'always'])
export type Scope = z.infer<typeof Scope>

/** How far a request can be allowed, narrowest first. */
export function scopesOf(request: ApprovalRequest): Scope[] {
  switch (request.kind) {
    case 'command':
      return request.proposedRules.length > 0 ? ['once', 'thread', 'always'] : ['once']
    case 'irreversible':
    case 'host':
      return ['once', 'thread', 'always']
    case 'tool':
      return request.onlyOnce ? ['once'] : ['once', 'thread', 'always']
    case 'checks':
      return ['once', 'always']
    case 'folder':
      return ['thread', 'always']
    case 'input':
    case 'patch':
    case 'question':
    case 'plan':
    case 'note':
    case 'form':
      return ['once']
  }
}

export const Decision = z.discriminatedUnion('verdict', [
  /** `rules` are the command's proposed rules as the user left them; they are saved unless the scope is "once". */
  z.object({
    verdict: z.literal('allow'),
    scope: Scope,
    rules: z.array(z.string().max(1000)).max(20),
    /** To a question, a plan or a form, which are allowed "once". */
    answer: z.string().max(100_000).optional(),
  }),
  z.object({ verdict: z.literal('deny'), message: z.string().max(10_000) }),
])
export type Decision = z.infer<typeof Decision>

export const PendingApproval = z.object({ itemId: ItemId, threadId: ThreadId, request: ApprovalRequest })
export type PendingApproval = z.infer<typeof PendingApproval>

/** The sandbox made a command fail. `offer` is the narrowest grant that would help, where one would. */
export const Obstacle = z.object({
  explanation: z.string(),
  offer: z.object({ path: z.string(), access: Access }).nullable(),
})
export type Obstacle = z.infer<typeof Obstacle>

export const SandboxStatus = z.discriminatedUnion('state', [
  z.object({ state: z.literal('on'), backend: z.string() }),
  z.object({ state: z.literal('off'), cause: z.string(), fix: z.string() }),
])
export type SandboxStatus = z.infer<typeof SandboxStatus>
