import { lstat } from 'node:fs/promises'
import { relative } from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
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
import { attempt } from '../system/attempt.ts'
import type { Environment } from '../system/environment.ts'
import { isInside } from '../system/paths.ts'
import { isMissing, MissingFile } from '../system/real-path.ts'
import { describeIssues } from '../system/text.ts'
import { argumentsOf, fitTo, listArguments, propertiesOf } from './arguments.ts'
import { inOwnTerms, isRemark } from './habits.ts'
import type { KnownFiles } from './known-files.ts'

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
  known: KnownFiles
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

/**
 * How a call stands to the others of its response. One that `edits` or `decides` waits for the calls before it, and
 * later calls wait for it. Once an edit has failed, one that `acts` is skipped. One that `looks` changes nothing.
 */
export type CallKind = 'looks' | 'acts' | 'edits' | 'decides'

export interface Tool {
  spec: ToolSpec
  kindOf(call: ToolCall): CallKind
  run(call: ToolCall, context: ToolContext): Promise<ToolResult>
}

interface Definition<Args> extends Pick<ToolSpec, 'name' | 'description'> {
  schema: z.ZodType<Args>
  takesText?: boolean
  kind?: CallKind | ((args: Args) => CallKind)
  run: (args: Args, context: ToolContext) => Promise<ToolResult>
}

export function defineTool<Args>(definition: Definition<Args>): Tool {
  const { name, description, schema, takesText = false, kind = 'acts', run } = definition
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, { io: 'input' })

  function read(call: ToolCall): { args: Args; remark: string } {
    const own = Object.keys(propertiesOf(parameters))
    const given = inOwnTerms(name, own, call.name, argumentsOf(call, parameters, takesText))
    const { fitted, unknown } = fitTo(parameters, given)
    const parsed = schema.safeParse(fitted)
    const [names, takes] = [unknown.join(', '), listArguments(name, parameters)]
    // A look can be repeated. Anything else might do what the unknown argument was to prevent.
    const harmless = kind === 'looks' || unknown.every((path) => isRemark(path.slice(path.lastIndexOf('.') + 1)))
    if (parsed.success && harmless) return { args: parsed.data, remark: names && `\n[Ignored: ${names}. ${takes}]` }
    const problems = [names && `unknown: ${names}`, parsed.error && describeIssues(parsed.error)]
    throw new Refusal(`wrong arguments, so nothing ran: ${problems.filter(Boolean).join('; ')}. ${takes}`)
  }

  return {
    spec: { name, description, parameters, takesText },
    kindOf: (call) => (typeof kind === 'string' ? kind : (attempt(() => kind(read(call).args)) ?? 'acts')),
    async run(call, context) {
      const { args, remark } = read(call)
      const room = context.resultBytes - Math.min(Buffer.byteLength(remark), context.resultBytes >> 2)
      const result = await run(args, { ...context, resultBytes: room })
      return { ...result, text: result.text + remark }
    },
  }
}

/** A result with the item that shows it. */
export const completed = (text: string, body: ItemBody): ToolResult => ({ text, shown: { body, status: 'completed' } })

/** The real path of what the model named. Throws unless it is there and may be read. */
export async function gatedPath(named: string, { gate, warrantHome, cwd }: ToolContext): Promise<string> {
  const real = await gate.read(warrantHome.resolve(cwd, named))
  if (await lstat(real).then(() => false, isMissing))
    throw new MissingFile(`no such file or folder: ${real} does not exist.`, real)
  return real
}

/** A path as the thread's folder sees it. */
export const seenFrom = (cwd: string, file: string): string => (isInside(cwd, file) ? relative(cwd, file) || '.' : file)
