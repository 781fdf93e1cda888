import * as z from 'zod'
import { ProjectId, ThreadId } from './ids.ts'
import { method, nothing } from './method.ts'

const text = z.string().max(32_000)
const serverName = z.string().min(1).max(200)
const seconds = z.number().positive().max(86_400)

/**
 * An environment variable or a header. With `from: 'environment'`, `value` names a variable of the user's.
 * A secret is listed with a null value, and saving it with null keeps what Warrant has.
 */
export const McpValue = z.object({
  name: z.string().min(1).max(256),
  from: z.enum(['text', 'secret', 'environment']),
  value: text.nullable(),
})
export type McpValue = z.infer<typeof McpValue>

const values = z.array(McpValue).max(200)

export const McpTransport = z.discriminatedUnion('kind', [
  /** A program on this machine. The user's own runs outside the sandbox, and the screen must say so. */
  z.object({
    kind: z.literal('stdio'),
    command: text,
    args: z.array(text).max(200),
    /** Null is an empty folder of Warrant's, or for a project's own server the project. */
    cwd: text.nullable(),
    /** One from the environment is passed on under its own name. */
    env: values,
    /** Start it even though its program or folder is where the agent can write. */
    trustWritable: z.boolean(),
  }),
  z.object({
    kind: z.literal('http'),
    url: text,
    /** The bearer token. Null for a server that needs none, or a sign-in. */
    token: z.object({ from: z.enum(['secret', 'environment']), value: text.nullable() }).nullable(),
    headers: values,
  }),
])
export type McpTransport = z.infer<typeof McpTransport>

/** A server as the form shows and saves it. */
export const McpSettings = z.object({
  name: serverName,
  transport: McpTransport,
  /** A turn fails unless it starts. */
  required: z.boolean(),
  /** Null is 10 seconds to start, or 120 for a project's program, and 60 for a call. */
  startupTimeoutSec: seconds.nullable(),
  toolTimeoutSec: seconds.nullable(),
})
export type McpSettings = z.infer<typeof McpSettings>

/** With a null project it is the user's own, from config.toml. Otherwise it is from that project's `.mcp.json`. */
const which = { name: serverName, projectId: ProjectId.nullable() }
export const McpServerRef = z.object(which)
export type McpServerRef = z.infer<typeof McpServerRef>

export const McpServer = z.object({
  ...which,
  /** The file that defines it. */
  file: z.string(),
  /** Null when it is malformed, and so `failed`. A file that cannot be read at all is listed so, under its own name. */
  settings: McpSettings.nullable(),
  /** `idle` starts when it is needed. `disabled`: turned off, or a project's whose consent was refused. */
  state: z.enum(['disabled', 'awaiting-consent', 'idle', 'starting', 'running', 'needs-sign-in', 'failed']),
  /** Why it failed, or why its last sign-in did, in words that say what to do. */
  cause: z.string().nullable(),
  /** What running it means, to be shown beside it and before consent. */
  caution: z.string().nullable(),
  /** For a project's own server: what `mcp/consent` answers about. */
  digest: z.string().nullable(),
  /** `waiting` for the user to finish in the browser. */
  signIn: z.enum(['none', 'waiting', 'done']),
  /** How many tools it had when it last ran. Null if it never has. */
  tools: z.int().nullable(),
  /** The thread in which a project's program waits for an answer about a host. */
  asksIn: ThreadId.nullable(),
})
export type McpServer = z.infer<typeof McpServer>

/** `readOnly` is the server's own claim. */
export const McpTool = z.object({
  name: z.string(),
  description: z.string(),
  readOnly: z.boolean(),
  enabled: z.boolean(),
})
export type McpTool = z.infer<typeof McpTool>

/** `settings` fill the form. */
export const McpPreset = z.object({ title: z.string(), description: z.string(), settings: McpSettings })
export type McpPreset = z.infer<typeof McpPreset>

/** Codex's config.toml, or a project's `.mcp.json`. */
export const McpSource = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('codex') }),
  z.object({ kind: z.literal('project'), projectId: ProjectId }),
])
export type McpSource = z.infer<typeof McpSource>

export const McpImport = z.object({
  file: z.string(),
  digest: z.string(),
  /** One with a `problem` cannot be imported. One that `exists` would replace the user's server of that name. */
  servers: z.array(
    z.object({
      name: z.string(),
      settings: McpSettings.nullable(),
      problem: z.string().nullable(),
      exists: z.boolean(),
    }),
  ),
})
export type McpImport = z.infer<typeof McpImport>

export const McpPrompt = z.object({
  server: z.string(),
  name: z.string(),
  description: z.string(),
  arguments: z.array(z.object({ name: z.string(), description: z.string(), required: z.boolean() })),
})
export type McpPrompt = z.infer<typeof McpPrompt>

export const mcpMethods = {
  /** Reads config.toml and each project's `.mcp.json` again. */
  'mcp/refresh': method({}, nothing),
  'mcp/presets': method({}, z.array(McpPreset)),
  /** Adds one of the user's servers, or edits the one that was named `previous`. Follow with `mcp/restart` to try it. */
  'mcp/save': method({ previous: serverName.nullable(), settings: McpSettings }, nothing),
  /** Also forgets its secrets and its sign-in. */
  'mcp/remove': method({ name: serverName }, nothing),
  /** For the user's own servers. A project's are turned on and off by `mcp/consent`. */
  'mcp/enable': method({ name: serverName, enabled: z.boolean() }, nothing),
  'mcp/enableTool': method({ name: serverName, tool: text, enabled: z.boolean() }, nothing),
  /** Starts it, or starts it afresh. Returns once its state says how that went. */
  'mcp/restart': method(which, nothing),
  /** It is `idle` until it is next needed. */
  'mcp/stop': method(which, nothing),
  /** As of when it last ran. */
  'mcp/tools': method(which, z.array(McpTool)),
  /** The end of what it printed and logged, without secrets. */
  'mcp/log': method(which, z.string()),
  /** Returns the page to open in the user's browser. The server starts by itself once the user is through. */
  'mcp/signIn': method(which, z.string()),
  /** Also gives up a sign-in that waits. */
  'mcp/signOut': method(which, nothing),
  /** Refused when the file is missing or malformed. */
  'mcp/previewImport': method({ source: McpSource }, McpImport),
  /** Copies these servers of the preview to config.toml. Refused if the file has changed since. */
  'mcp/import': method({ source: McpSource, digest: z.string(), names: z.array(serverName).min(1) }, nothing),
  'mcp/consent': method({ name: serverName, projectId: ProjectId, digest: z.string(), given: z.boolean() }, nothing),

  /** Of the servers that the thread can use. */
  'mcp/prompts': method({ threadId: ThreadId }, z.array(McpPrompt)),
  /** Returns the prompt as the text of a message. */
  'mcp/prompt': method(
    { threadId: ThreadId, server: z.string(), name: z.string(), arguments: z.record(z.string(), z.string()) },
    z.string(),
  ),
}
