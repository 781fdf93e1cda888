import * as z from 'zod'
import { newId, TerminalId } from '../../shared/ids.ts'
import type { BodyOf, ItemStatus } from '../../shared/items.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Exit } from '../sandbox/command.ts'
import { awaitAndReport, obstacleOf, WaitMs } from './command-report.ts'
import { defineTool } from './tool.ts'

const LONGEST_TIMER_MS = 2 ** 31 - 1

const schema = z.object({
  cmd: z
    .string()
    .min(1)
    .refine((cmd) => !cmd.includes('\0'), 'must not hold a NUL character')
    .refine(
      (cmd) => Buffer.byteLength(cmd) <= limits.command,
      `is longer than ${formatSize(limits.command)}; write files with apply_patch`,
    ),
  workdir: z.string().optional().describe('Default: the working folder.'),
  tty: z.boolean().optional().describe('Needed for any input, such as a password that the user types.'),
  yield_time_ms: WaitMs.optional().describe('How long to wait before returning a session ID. Default: 10000.'),
  timeout_ms: z.number().min(1).optional().describe('End the command after this long.'),
  sandbox_permissions: z
    .enum(['use_default', 'require_escalated'])
    .optional()
    .describe('require_escalated asks the user to run it outside the sandbox.'),
  justification: z.string().optional().describe('For the user: why it must leave the sandbox.'),
})

function statusOf({ code, ended }: Exit): ItemStatus {
  if (ended === 'stopped' || ended === 'revoked') return 'interrupted'
  return code === 0 && !ended ? 'completed' : 'failed'
}

export const execCommand = defineTool({
  name: 'exec_command',
  description: 'Runs a bash command. Returns its exit code and output, or a session ID if it is still running.',
  schema,
  async run(
    { cmd, workdir = '.', tty = false, yield_time_ms = 10_000, timeout_ms, sandbox_permissions, justification },
    context,
  ) {
    const { cwd, sandboxed } = await context.gate.command({
      command: cmd,
      cwd: context.home.resolve(context.cwd, workdir),
      escalate: sandbox_permissions === 'require_escalated',
      reason: justification?.slice(0, 2000) ?? null,
    })
    const terminalId = newId(TerminalId)
    const item = context.show<BodyOf<'command_execution'>>({
      type: 'command_execution',
      command: cmd,
      cwd,
      sandboxed,
      terminalId,
      startedAt: Date.now(),
      output: '',
      outputCut: false,
      exitCode: null,
      timedOut: false,
      durationMs: null,
      obstacle: null,
    })
    const command = await context.commands.start({
      terminalId,
      session: item.position,
      text: cmd,
      cwd,
      tty,
      sandboxed,
      timeoutMs: timeout_ms ? Math.min(timeout_ms, LONGEST_TIMER_MS) : null,
      signal: context.signal,
      onOutput: (text) => item.append(text),
    })
    // The item outlasts the call when the command does.
    const shown = command.exited.then((exit) => {
      const finding = obstacleOf(command, exit, context)
      item.finish(statusOf(exit), {
        exitCode: exit.ended ? null : exit.code,
        timedOut: exit.ended === 'timeout',
        durationMs: exit.durationMs,
        obstacle: finding?.certain ? { explanation: finding.explanation, offer: finding.offer } : null,
      })
    })
    // Where the store cannot be written, the turn's end or the next start closes the item.
    shown.catch(() => {})
    return awaitAndReport(command, yield_time_ms, context)
  },
})
