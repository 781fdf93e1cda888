import * as z from 'zod'
import { limits } from '../../shared/limits.ts'
import { awaitAndReport, WaitMs } from './command-report.ts'
import { readText } from './run-command.ts'
import { defineTool } from './tool.ts'

export const writeStdin = defineTool({
  name: 'write_stdin',
  description:
    'Types into a running command and returns its new output. Without chars it only waits. "\\u0003" is Ctrl-C.',
  schema: z.object({
    session_id: z.number(),
    chars: z
      .string()
      .refine((chars) => chars.length <= limits.command, 'is too long')
      .optional(),
    yield_time_ms: WaitMs.optional().describe('Default: 1000 after typing, else 10000.'),
  }),
  async run({ session_id, chars = '', yield_time_ms = chars ? 1000 : 10_000 }, context) {
    const command = context.commands.session(session_id)
    const types = chars !== '' && !command.exit
    if (types) await context.gate.input(command.facts, chars)
    const checks = await context.checks.onlyChecks(command.facts.text, command.facts.cwd)
    // What it was allowed to write was settled when it started.
    const read = await readText(command.facts.text, command.facts.cwd, context)
    return context.changes.during({ checks, command: { ...read, running: true }, ranMs: () => Infinity }, async () => {
      if (types) {
        // Without a terminal there is nothing to type into, but Ctrl-C should still do what it means.
        if (chars === '\u0003' && !command.facts.tty) await command.kill('stopped')
        else command.terminal.write(chars)
        context.show({ type: 'command_input', command: command.facts.text, chars }).finish('completed')
      }
      return awaitAndReport(command, yield_time_ms, context)
    })
  },
})
