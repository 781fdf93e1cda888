import { awaitAndReport } from '../tools/command-report.ts'
import { runCommand } from '../tools/run-command.ts'
import type { ToolContext } from '../tools/tool.ts'

const TIMEOUT_MS = 30 * 60_000

/** Runs a command on Warrant's own account, through the same gate as the model's. Returns whether it succeeded. */
export async function runOwnCommand(command: string, cwd: string, context: ToolContext): Promise<boolean> {
  const wanted = { command, cwd, escalate: false, reason: null, tty: false, timeoutMs: TIMEOUT_MS }
  const { effect } = await runCommand({ ...wanted, askedBy: 'warrant' }, context, (started) =>
    awaitAndReport(started, 2 * TIMEOUT_MS, context),
  )
  context.signal.throwIfAborted()
  return effect !== 'failed'
}
