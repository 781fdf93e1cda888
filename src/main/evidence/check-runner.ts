import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { newId, RunId, TerminalId } from '../../shared/ids.ts'
import type { Cleared } from '../access/gate.ts'
import { readConfig } from '../config/config-file.ts'
import type { Commands } from '../sandbox/commands.ts'
import type { View, ViewFile } from '../sandbox/views/view.ts'
import { finishItem, showCommand } from '../tools/run-command.ts'
import { isTestFile } from './checks/test-files.ts'
import type { CheckContext } from './context.ts'
import type { Check } from './plan.ts'
import type { Run } from './records.ts'
import { notRun, runOf } from './run-outcome.ts'
import { startRecording } from './runners/recording.ts'

const MINUTE = 60_000
/** No call of the model's has this number. */
const NO_SESSION = -1
const CROSS_DEVICE = /EXDEV|cross-device link/i
const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|exs?|zig)$/

/** Reads the results of a command that is about to start in the project, or in a view of it. */
export function recordIn({ threadSandbox }: Commands, sandboxed: boolean, root: string, cwd: string, written = root) {
  const scratch = threadSandbox.temporary
  return startRecording({ scratch, scratchAs: sandboxed ? threadSandbox.temporaryInside : scratch, root, cwd, written })
}

interface Order {
  id: RunId
  timeoutMs: number
  /** It is to be a command in the timeline. */
  shown: boolean
}

async function execute(context: CheckContext, check: Check, order: Order, cleared: Cleared, view?: View): Promise<Run> {
  const { root, records, signal } = context
  const { id, timeoutMs } = order
  const commands = view ? context.viewCommands : context.commands
  const sandboxed = cleared.sandboxed || view !== undefined
  const cwd = view ? path.join(view.root, check.folder) : cleared.cwd
  const recording = await recordIn(commands, sandboxed, view?.root ?? root, cwd, view?.written)
  const terminalId = newId(TerminalId)
  const item = order.shown
    ? showCommand(context, { ...cleared, command: check.command, askedBy: 'warrant', terminalId })
    : null
  const watching = Promise.withResolvers<void>()
  try {
    const command = await commands.start({
      terminalId,
      session: item?.position ?? NO_SESSION,
      text: check.command,
      cwd,
      tty: false,
      sandboxed,
      byRule: cleared.allowedBy === 'rule',
      timeoutMs,
      signal,
      view,
      log: item ? undefined : records.log(id),
      environment: (env) => recording.environment(env),
      onOutput(text) {
        item?.append(text)
        recording.hear(text)
        if (recording.watching) watching.resolve()
      },
    })
    commands.forget(command)
    await Promise.race([command.exited, watching.promise])
    // This also ends a server that the tests left behind, which would get in the next run's way.
    await command.kill('stopped')
    const exit = await command.exited
    if (item) finishItem(item, command, exit, context)
    for (const host of command.reachedHosts) context.changes.outside.add(`reached ${host}`)
    if (!sandboxed) context.changes.outside.add(`ran ${check.command.slice(0, 120)}`)
    return await runOf({ id, itemId: item?.id ?? null }, command, recording, context)
  } finally {
    item?.finish(signal.aborted ? 'interrupted' : 'failed')
  }
}

async function executeInView(context: CheckContext, check: Check, order: Order, cleared: Cleared, files: ViewFile[]) {
  const run = await executeOnce(context, check, order, cleared, files, false)
  // An overlay cannot rename a folder of the project.
  const tripped =
    !run.copied && [run.tail, ...run.tests.map(({ message }) => message)].some((text) => CROSS_DEVICE.test(text))
  return tripped ? executeOnce(context, check, { ...order, id: newId(RunId) }, cleared, files, true) : run
}

async function executeOnce(
  context: CheckContext,
  check: Check,
  order: Order,
  cleared: Cleared,
  files: ViewFile[],
  copy: boolean,
): Promise<Run> {
  const view = await context.viewCommands.openView(context.root, files, context.signal, { copy })
  try {
    const run = await execute(context, check, order, cleared, view)
    const sources = files.filter((file) => file.content && SOURCE.test(file.path) && !isTestFile(file.path))
    const unread = sources.length > 0 && sources.every((file) => view.wasRead(file.path) === false)
    const rewritten = files.find((file) => file.content && isTestFile(file.path) && view.wasRewritten(file.path))
    const cause = rewritten && `It rewrites ${rewritten.path}, so the old form of that test cannot fail.`
    return { ...run, unread, copied: view.kind === 'copy', ...(cause && { ending: 'unfinished', cause }) } satisfies Run
  } finally {
    await view.dispose()
  }
}

export interface RunOptions {
  /** Runs it in a private view with these files put in place. */
  files?: ViewFile[] | undefined
  shown?: boolean
  /** Lets its output be read while it runs. */
  id?: RunId
  /** What it took on the present files. */
  usualMs?: number
}

/** Runs a check through the gate, and stores the run. One that cannot start is a run too, with the cause. */
export async function runCheck(context: CheckContext, check: Check, options: RunOptions = {}): Promise<Run> {
  const { gate, changes, records, signal } = context
  const { files, id = newId(RunId), shown = false, usualMs = Infinity } = options
  const longest = readConfig(context.warrantHome).check_timeout_ms ?? (check.required ? 30 : 10) * MINUTE
  // The fault in the old code may be an endless loop.
  const order = { id, timeoutMs: Math.min(longest, 2 * MINUTE + 5 * usualMs), shown }
  async function start(): Promise<Run> {
    const cleared = await gate.check(check.command, path.join(context.root, check.folder))
    const inPlace = () => changes.during({ checks: true }, () => execute(context, check, order, cleared))
    if (files) return executeInView(context, check, order, cleared, files)
    // Many tests write as they go, which a read-only thread can allow only in a view.
    return gate.readOnly ? executeInView(context, check, order, cleared, []).catch(ifRefused(inPlace)) : inPlace()
  }
  const run = await start().catch(ifRefused(({ message }) => notRun(order.id, 'refused', asSentence(message))))
  signal.throwIfAborted()
  await records.save(run)
  return run
}

const ifRefused =
  <Result>(instead: (refusal: Refusal) => Result) =>
  (error: unknown): Result => {
    if (error instanceof Refusal) return instead(error)
    throw error
  }

/** The gate's refusals start in lower case, since the model gets them after "error:". */
const asSentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
