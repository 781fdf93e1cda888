import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { newId, RunId, TerminalId } from '../../shared/ids.ts'
import type { Cleared } from '../access/gate.ts'
import { readConfig } from '../config/config-file.ts'
import type { View, ViewFile } from '../sandbox/views/view.ts'
import { finishItem, showCommand } from '../tools/run-command.ts'
import { isTestFile } from './checks/test-files.ts'
import type { CheckContext } from './context.ts'
import type { Check } from './plan.ts'
import type { Run } from './records.ts'
import { notRun, recordRun } from './run-outcome.ts'

const MINUTE = 60_000
/** No call of the model's has this number. */
const NO_SESSION = -1
const CROSS_DEVICE = /EXDEV|cross-device link/i
const SOURCE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|exs?|zig)$/

interface RunOptions {
  /** Runs it in a private view with these files put in place. */
  files?: ViewFile[] | undefined
  /** It is to be a command in the timeline. */
  shown?: boolean
  /** Lets its output be read while it runs. */
  id?: RunId
  /** What it took on the present files. */
  usualMs?: number
}

type Order = Required<Pick<RunOptions, 'id' | 'shown'>> & { check: Check; cleared: Cleared; timeoutMs: number }

async function execute(context: CheckContext, order: Order, view?: View): Promise<Run> {
  const { records, changes, signal } = context
  const { id, shown, check, cleared, timeoutMs } = order
  const commands = view ? context.viewCommands : context.commands
  const sandboxed = cleared.sandboxed || view !== undefined
  const cwd = view ? path.join(view.root, check.folder) : cleared.cwd
  const recording = await recordRun(context, cwd, sandboxed, view)
  const terminalId = newId(TerminalId)
  const known = { ...cleared, command: check.command, terminalId }
  const item = shown ? showCommand(context, { ...known, askedBy: 'warrant' }) : null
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
      environment: recording.environment,
      onOutput(text) {
        item?.append(text)
        recording.hear(text)
        if (recording.isWatching()) watching.resolve()
      },
    })
    commands.forget(command)
    await Promise.race([command.exited, watching.promise])
    // This also ends a server that the tests left behind, which would get in the next run's way.
    await command.kill('stopped')
    const exit = await command.exited
    if (item) finishItem(item, command, exit, context)
    for (const host of command.reachedHosts) changes.outside.add(`reached ${host}`)
    if (!sandboxed) changes.outside.add(`ran ${check.command.slice(0, 120)}`)
    return await recording.runOf(command, id, item?.id ?? null)
  } finally {
    item?.finish(signal.aborted ? 'interrupted' : 'failed')
  }
}

async function executeInView(context: CheckContext, order: Order, files: ViewFile[], copy = false): Promise<Run> {
  const view = await context.viewCommands.openView(context.root, files, context.signal, { copy })
  try {
    const run = await execute(context, order, view)
    const placed = files.filter(({ content }) => content).map((file) => file.path)
    const sources = placed.filter((name) => SOURCE.test(name) && !isTestFile(name))
    const unread = sources.length > 0 && sources.every((name) => view.wasRead(name) === false)
    const rewritten = placed.find((name) => isTestFile(name) && view.wasRewritten(name))
    const cause = rewritten && `It rewrites ${rewritten}, so the old form of that test cannot fail.`
    const copied = view.kind === 'copy'
    const printed = [run.tail, ...run.tests.map(({ message }) => message)]
    if (copied || !printed.some((text) => CROSS_DEVICE.test(text)))
      return { ...run, unread, copied, ...(cause && { ending: 'unfinished', cause }) }
  } finally {
    await view.dispose()
  }
  // An overlay cannot rename a folder of the project.
  return executeInView(context, { ...order, id: newId(RunId) }, files, true)
}

/** Runs a check through the gate, and stores the run. One that cannot start is a run too, with the cause. */
export async function runCheck(context: CheckContext, check: Check, options: RunOptions): Promise<Run> {
  const { gate, changes, records, signal } = context
  const { files, id = newId(RunId), shown = false, usualMs = Infinity } = options
  const longest = readConfig(context.warrantHome).check_timeout_ms ?? (check.required ? 30 : 10) * MINUTE
  async function start(): Promise<Run> {
    const cleared = await gate.check(check.command, path.join(context.root, check.folder))
    // The fault in the old code may be an endless loop.
    const order = { id, shown, check, cleared, timeoutMs: Math.min(longest, 2 * MINUTE + 5 * usualMs) }
    const inPlace = () => changes.during({ checks: true }, () => execute(context, order))
    if (files) return executeInView(context, order, files)
    // Many tests write as they go, which a read-only thread can allow only in a view.
    return gate.readOnly ? executeInView(context, order, []).catch(ifRefused(inPlace)) : inPlace()
  }
  const run = await start().catch(ifRefused(({ message }) => notRun(id, 'refused', asSentence(message))))
  signal.throwIfAborted()
  await records.save(run)
  return run
}

export function ifRefused<Result>(instead: (refusal: Refusal) => Result): (error: unknown) => Result {
  return (error) => {
    if (error instanceof Refusal) return instead(error)
    throw error
  }
}

/** The gate's refusals start in lower case, since the model gets them after "error:". */
const asSentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
