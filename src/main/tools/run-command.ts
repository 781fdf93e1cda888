import { Refusal } from '../../shared/errors.ts'
import { newId, TerminalId } from '../../shared/ids.ts'
import type { BodyOf, ItemStatus } from '../../shared/items.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { WantedCommand } from '../access/command-ruling.ts'
import type { Command, Exit } from '../sandbox/command.ts'
import { obstacleOf } from './command-report.ts'
import type { ToolContext, ToolResult } from './tool.ts'

type Body = BodyOf<'command_execution'>

export interface CommandOrder extends WantedCommand, Pick<Body, 'askedBy'> {
  tty: boolean
  timeoutMs: number | null
}

function statusOf({ code, ended }: Exit): ItemStatus {
  if (ended === 'stopped' || ended === 'revoked') return 'interrupted'
  return code === 0 && !ended ? 'completed' : 'failed'
}

/** Takes a command through the gate, shows it, and starts it. What changes until `wait` returns is the turn's. */
export async function runCommand(
  order: CommandOrder,
  context: ToolContext,
  wait: (command: Command) => Promise<ToolResult>,
): Promise<ToolResult> {
  const { command: text, tty, timeoutMs, askedBy } = order
  const { gate, commands, changes, witness, signal } = context
  if (Buffer.byteLength(text) > limits.command) {
    throw new Refusal(`the command is longer than ${formatSize(limits.command)}. Write files with apply_patch.`)
  }
  const { cwd, sandboxed, allowedBy } = await gate.command(order)
  const terminalId = newId(TerminalId)
  const item = context.show<Body>({
    type: 'command_execution',
    command: text,
    cwd,
    sandboxed,
    askedBy,
    allowedBy,
    check: null,
    terminalId,
    startedAt: Date.now(),
    output: '',
    outputCut: false,
    exitCode: null,
    timedOut: false,
    durationMs: null,
    obstacle: null,
  })
  const session = item.position

  async function start(): Promise<ToolResult> {
    const testimony = await witness.begin({ itemId: item.id, session, command: text, cwd })
    const command = await commands.start({
      terminalId,
      session,
      text,
      cwd,
      tty,
      sandboxed,
      byRule: allowedBy === 'rule',
      timeoutMs,
      signal,
      onOutput: (printed) => item.append(printed),
    })
    // The item outlasts the call when the command does.
    const shown = command.exited.then(async (exit) => {
      const finding = obstacleOf(command, exit, context)
      for (const host of command.reachedHosts) changes.outside.add(`reached ${host}`)
      item.finish(statusOf(exit), {
        exitCode: exit.ended ? null : exit.code,
        timedOut: exit.ended === 'timeout',
        durationMs: exit.durationMs,
        obstacle: finding?.certain ? { explanation: finding.explanation, offer: finding.offer } : null,
        check: testimony && (await testimony.end(exit)),
      })
    })
    // Where the store cannot be written, the turn's end or the next start closes the item.
    const settled = shown.catch(() => {})
    const result = await wait(command)
    if (command.exit) await settled
    return testimony?.masked
      ? { ...result, text: `${result.text}\nThis run is no evidence for the user: ${testimony.masked}` }
      : result
  }

  return changes.during({ session }, start).catch((error: unknown) => {
    item.finish(signal.aborted ? 'interrupted' : 'failed')
    throw error
  })
}
