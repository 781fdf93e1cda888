import * as z from 'zod'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { LONGEST_TIMEOUT_MS } from '../config/config-file.ts'
import { parsePatch } from '../patch/parse.ts'
import { hasPlaceholder } from '../secrets/placeholders.ts'
import { readPatchCommand, refusePatcher } from '../shell/patch-command.ts'
import { watchFilesOf } from './command-files.ts'
import { awaitAndReport, WaitMs } from './command-report.ts'
import { edit } from './editing.ts'
import { runCommand, type CommandOrder } from './run-command.ts'
import { defineTool, gatedPath, type ToolContext, type ToolResult } from './tool.ts'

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

type Args = z.infer<typeof schema>

async function runInShell(args: Args, context: ToolContext): Promise<ToolResult> {
  const { cmd, workdir, tty = false, yield_time_ms = 10_000, timeout_ms } = args
  await refusePatcher(cmd)
  if (workdir) await gatedPath(workdir, context)
  const order: CommandOrder = {
    command: cmd,
    cwd: context.warrantHome.resolve(context.cwd, workdir ?? '.'),
    escalate: args.sandbox_permissions === 'require_escalated',
    reason: args.justification?.slice(0, 2000) ?? null,
    tty,
    timeoutMs: timeout_ms ? Math.min(timeout_ms, LONGEST_TIMEOUT_MS) : null,
    askedBy: 'model',
  }
  const noteFiles = await watchFilesOf(cmd, order.cwd, context).catch(() => null)
  const result = await runCommand(order, context, (command) => awaitAndReport(command, yield_time_ms, context))
  await noteFiles?.(result.text)
  return hasPlaceholder(cmd) ? { ...result, text: result.text + AS_WRITTEN } : result
}

/** Patches at the start of a command are edits like any other. What follows them runs if they apply. */
async function run(args: Args, context: ToolContext): Promise<ToolResult> {
  const { cwd, warrantHome, show } = context
  const found = readPatchCommand(args.cmd)
  if (!found) return runInShell(args, context)
  const workdir = warrantHome.resolve(warrantHome.resolve(cwd, args.workdir ?? '.'), found.folder)
  const folder = await gatedPath(workdir, context)
  const applied = await edit(parsePatch(found.patch).sections, context, folder)
  if (!found.rest) return applied

  if (applied.shown) show(applied.shown.body).finish('completed')
  const rest = await run({ ...args, cmd: found.rest, workdir }, context).catch((error: unknown) => {
    throw new Refusal(`the patch was applied, but what follows it failed: ${messageOf(error)}\n${applied.text}`)
  })
  // To the repeat guard, the same tests after another patch are another call.
  return { ...rest, text: `${applied.text}\n${rest.text}`, effect: rest.effect ?? 'edited', subject: args.cmd }
}

export const execCommand = defineTool({
  name: 'exec_command',
  description: 'Runs a bash command. Returns its exit code and output, or a session ID if it is still running.',
  schema,
  kind: ({ cmd }) => (readPatchCommand(cmd) ? 'edits' : 'acts'),
  run,
})
