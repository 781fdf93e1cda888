import { Refusal } from '../../shared/errors.ts'
import { newId, TerminalId } from '../../shared/ids.ts'
import type { BodyOf, ItemStatus } from '../../shared/items.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { WantedCommand } from '../access/command-ruling.ts'
import type { CommandText } from '../changes/tracking/calls.ts'
import type { Command, Exit } from '../sandbox/command.ts'
import { onlyLooks } from '../shell/looks.ts'
import { readCommand } from '../shell/read.ts'
import { scriptsOf } from '../shell/scripts.ts'
import { checksOut, findWrites, formats, runsGit } from '../shell/writes.ts'
import { obstacleOf } from './command-report.ts'
import type { LiveItem, ToolContext, ToolResult, WatchedCommand } from './tool.ts'

type Body = BodyOf<'command_execution'>
type Known = Pick<Body, 'command' | 'cwd' | 'sandboxed' | 'askedBy' | 'allowedBy' | 'terminalId'>

export interface CommandOrder extends WantedCommand, Pick<Body, 'askedBy'> {
  tty: boolean
  timeoutMs: number | null
}

function statusOf({ code, ended }: Exit): ItemStatus {
  if (ended === 'stopped' || ended === 'revoked') return 'interrupted'
  return code === 0 && !ended ? 'completed' : 'failed'
}

const NOTHING_YET = { output: '', outputCut: false, exitCode: null, timedOut: false, durationMs: null }

export const showCommand = ({ show }: Pick<ToolContext, 'show'>, known: Known): LiveItem<Body> =>
  show<Body>({
    type: 'command_execution',
    ...known,
    startedAt: Date.now(),
    ...NOTHING_YET,
    obstacle: null,
    check: null,
  })

export function finishItem(
  item: LiveItem<Body>,
  command: Command,
  exit: Exit,
  context: Parameters<typeof obstacleOf>[2],
  check: Body['check'] = null,
): void {
  const finding = obstacleOf(command, exit, context)
  item.finish(statusOf(exit), {
    check,
    exitCode: exit.ended ? null : exit.code,
    timedOut: exit.ended === 'timeout',
    durationMs: exit.durationMs,
    obstacle: finding?.certain ? { explanation: finding.explanation, offer: finding.offer } : null,
  })
}

export async function readText(text: string, cwd: string, { warrantHome, changes }: ToolContext): Promise<CommandText> {
  const read = await readCommand(text)
  const where = { cwd, roots: [changes.projectRoot], home: warrantHome.user }
  const scripts = await scriptsOf(read, where)
  // A script's wildcards may cover the file that the user is editing.
  const scripted = scripts
    .flatMap((script) => findWrites(script.read, script.where))
    .filter(({ literal, effect }) => literal || effect === 'removes')
  const all = [read, ...scripts.map((script) => script.read)]
  const kinds = { formats: all.some(formats), runsGit: runsGit(read), checksOut: all.some(checksOut) }
  return { text, writes: findWrites(read, where), scripted, ...kinds, looks: onlyLooks(read) }
}

/** Takes a command through the gate, shows it, and starts it. What changes until `wait` returns is the turn's. */
export async function runCommand(
  order: CommandOrder,
  context: ToolContext,
  wait: (command: Command) => Promise<ToolResult>,
): Promise<ToolResult> {
  const { command: text, tty, timeoutMs, askedBy } = order
  const { gate, commands, changes, checks, signal } = context
  if (Buffer.byteLength(text) > limits.command) {
    throw new Refusal(`the command is longer than ${formatSize(limits.command)}. Write files with an edit tool.`)
  }
  const cleared = await gate.command(order)
  const { cwd, sandboxed, allowedBy } = cleared
  const read = await readText(text, cwd, context)
  const terminalId = newId(TerminalId)
  const item = showCommand(context, { ...cleared, command: text, askedBy, terminalId })

  // Building the sandbox is not the command's time.
  let ranMs = (): number => 0
  async function start(watched: WatchedCommand): Promise<ToolResult> {
    const recording = await watched.record()
    const command = await commands.start({
      terminalId,
      session: item.position,
      text,
      cwd,
      tty,
      sandboxed,
      byRule: allowedBy === 'rule',
      timeoutMs,
      signal,
      environment: recording?.environment,
      onOutput(printed) {
        item.append(printed)
        recording?.hear(printed)
      },
    })
    const startedAt = performance.now()
    ranMs = () => command.exit?.durationMs ?? performance.now() - startedAt
    // The item outlasts the call when the command does.
    const shown = command.exited.then(async (exit) => {
      for (const host of command.reachedHosts) changes.outside.add(`reached ${host}`)
      finishItem(item, command, exit, context, watched.mark)
      watched.ended(command)
      await recording?.end(command, item.id)
    })
    // Where the store cannot be written, the turn's end or the next start closes the item.
    const settled = shown.catch(() => {})
    const result = await wait(command)
    if (command.exit) await settled
    return result
  }

  try {
    const watched = await checks.watch(text, cwd, { tty, sandboxed })
    return await changes.during({ checks: watched.onlyChecks, command: read, ranMs: () => ranMs() }, () =>
      start(watched),
    )
  } catch (error) {
    item.finish(signal.aborted ? 'interrupted' : 'failed')
    throw error
  }
}
