import * as z from 'zod'
import { LONGEST_TIMEOUT_MS } from '../config/config-file.ts'
import { hasPlaceholder } from '../secrets/placeholders.ts'
import { awaitAndReport, WaitMs } from './command-report.ts'
import { runCommand, type CommandOrder } from './run-command.ts'
import { defineTool } from './tool.ts'

const schema = z.object({
  cmd: z
    .string()
    .min(1)
    .refine((cmd) => !cmd.includes('\0'), 'must not hold a NUL character'),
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

const AS_WRITTEN = '\n[The command ran with its placeholders as plain text. To use a value, read it from its file.]'

export const execCommand = defineTool({
  name: 'exec_command',
  description: 'Runs a bash command. Returns its exit code and output, or a session ID if it is still running.',
  schema,
  run(args, context) {
    const { cmd, workdir = '.', tty = false, yield_time_ms = 10_000, timeout_ms } = args
    const order: CommandOrder = {
      command: cmd,
      cwd: context.warrantHome.resolve(context.cwd, workdir),
      escalate: args.sandbox_permissions === 'require_escalated',
      reason: args.justification?.slice(0, 2000) ?? null,
      tty,
      timeoutMs: timeout_ms ? Math.min(timeout_ms, LONGEST_TIMEOUT_MS) : null,
      askedBy: 'model',
    }
    return runCommand(order, context, async (command) => {
      const result = await awaitAndReport(command, yield_time_ms, context)
      return hasPlaceholder(cmd) ? { ...result, text: result.text + AS_WRITTEN } : result
    })
  },
})
