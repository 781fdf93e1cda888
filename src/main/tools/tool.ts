import { relative } from 'node:path'
import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { CheckMark } from '../../shared/evidence.ts'
import type { ItemId } from '../../shared/ids.ts'
import type { ItemBody, ItemStatus } from '../../shared/items.ts'
import type { Gate } from '../access/gate.ts'
import type { TurnChanges } from '../changes/tracking/turn-changes.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Journal } from '../journal/journal.ts'
import type { Command } from '../sandbox/command.ts'
import type { Commands } from '../sandbox/commands.ts'
import type { ThreadSecrets } from '../secrets/thread-secrets.ts'
import type { Image, ToolCall } from '../store/history.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { describeIssues } from '../system/text.ts'

export interface ToolSpec {
  name: string
  description: string
  parameters: Record<string, unknown>
  /** Its one argument, `input`, may come as plain text instead of JSON. */
  takesText: boolean
}

/** An item that has started and not yet completed. */
export interface LiveItem<Body extends ItemBody = ItemBody> {
  readonly id: ItemId
  readonly position: number
  append(text: string): void
  finish(status: ItemStatus, changes?: Partial<Body>): void
}

/** A command as the project's checks see it. */
export interface WatchedCommand {
  mark: CheckMark | null
  onlyChecks: boolean
  /** Call just before it starts. Not null for a plain run of a check, whose results Warrant can then use. */
  record(): Promise<{
    environment: (env: Environment) => Environment
    hear(text: string): void
    end(command: Command, itemId: ItemId): Promise<void>
  } | null>
  ended(command: Command): void
}

export interface CheckWatch {
  /** Whether a command does nothing but run checks. */
  onlyChecks(text: string, cwd: string): Promise<boolean>
  watch(text: string, cwd: string, how: { tty: boolean; sandboxed: boolean }): Promise<WatchedCommand>
}

export interface ToolContext {
  cwd: string
  warrantHome: WarrantHome
  /** Where this thread's images are kept. */
  images: string
  /** The most that a result may hold, which is less in a small context window. */
  resultBytes: number
  signal: AbortSignal
  gate: Gate
  commands: Commands
  changes: TurnChanges
  checks: CheckWatch
  secrets: ThreadSecrets
  /** For a write that is part of a running call's own, and so takes no snapshot. */
  journal: (write: (journal: Journal) => Promise<void>) => Promise<void>
  show: <Body extends ItemBody>(body: Body) => LiveItem<Body>
}

export interface ToolResult {
  /** For the model. */
  text: string
  image?: Image
  /** For the repeat guard. */
  effect?: 'failed' | 'edited'
  /** What had the effect, where that is not this call: the command that it waited for. */
  subject?: string
  /** For the screen. It is stored together with the result. */
  shown?: { body: ItemBody; status: ItemStatus }
}

export interface Tool {
  spec: ToolSpec
  /** It waits for the calls before it, and later calls wait for it. */
  exclusive: boolean
  run(call: ToolCall, context: ToolContext): Promise<ToolResult>
}

interface Definition<Args> extends Pick<ToolSpec, 'name' | 'description'> {
  schema: z.ZodType<Args>
  takesText?: boolean
  exclusive?: boolean
  run: (args: Args, context: ToolContext) => Promise<ToolResult>
}

function parseJson(text: string): unknown {
  try {
    // Models trained on strict schemas send null for what they leave out.
    return JSON.parse(text, (_key, value: unknown) => value ?? undefined)
  } catch (error) {
    throw new Refusal(`the arguments are not valid JSON, so nothing ran: ${messageOf(error)}`)
  }
}

export function defineTool<Args>(definition: Definition<Args>): Tool {
  const { name, description, schema, takesText = false, exclusive = false, run } = definition
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, { io: 'input' })
  return {
    spec: { name, description, parameters, takesText },
    exclusive,
    async run({ input, freeform }, context) {
      const args = schema.safeParse(freeform ? { input } : parseJson(input))
      if (!args.success) throw new Refusal(`wrong arguments, so nothing ran: ${describeIssues(args.error)}`)
      return run(args.data, context)
    },
  }
}

/** A result with the item that shows it. */
export const completed = (text: string, body: ItemBody): ToolResult => ({ text, shown: { body, status: 'completed' } })

/** The real path of what the model named. Throws unless it may be read. */
export const readable = (named: string, { gate, warrantHome, cwd }: ToolContext): Promise<string> =>
  gate.read(warrantHome.resolve(cwd, named))

/** A path as the thread's folder sees it. */
export const seenFrom = (cwd: string, file: string): string => (isInside(cwd, file) ? relative(cwd, file) || '.' : file)
