import path from 'node:path'
import { newId, RunId, type ItemId } from '../../shared/ids.ts'
import { relativeTo } from '../changes/tracking/groups.ts'
import type { Command } from '../sandbox/command.ts'
import { isInside } from '../system/paths.ts'
import { untilAborted } from '../system/waiting.ts'
import type { CheckWatch } from '../tools/tool.ts'
import { readCheckCommand, spellingsOf, type CheckCommand } from './checks/commands.ts'
import type { CheckContext } from './context.ts'
import { rememberFailures } from './earlier-failures.ts'
import { keptRuns } from './kept-runs.ts'
import type { Check } from './plan.ts'
import { lacksProgram, recordRun } from './run-outcome.ts'

const MASKED = 'Its exit code is not that of the check in it.'
const MOST_MODEL_CHECKS = 10

/** A build is there to write files. */
const onlyChecks = (found: CheckCommand) => found.onlyChecks && found.checks.every(({ kind }) => kind !== 'build')

export type ModelRuns = ReturnType<typeof followModelRuns>

/**
 * Follows the checks and installs among the model's commands, of which none starts before `ready`. None of them decides
 * a verdict by its text.
 */
export function followModelRuns(context: CheckContext, checks: Check[], ready: Promise<unknown>) {
  const { store, threadId, root, gate, tracker, records, signal } = context
  const kept = keptRuns(context)
  let spellings: Promise<string[][]> | undefined
  let renews = false

  /** The check that a command is, exactly and with nothing more. */
  async function plainRunOf(text: string, cwd: string): Promise<Check | undefined> {
    spellings ??= Promise.all(checks.map(({ command, folder }) => spellingsOf(command, path.join(root, folder))))
    const [ran, wanted] = await Promise.all([spellingsOf(text, cwd), spellings])
    return checks.find((_, at) => ran.some((spelling) => wanted[at]?.includes(spelling)))
  }

  async function record(check: Check, cwd: string, sandboxed: boolean, isPlain: boolean) {
    // Only a run under the conditions of Warrant's own can stand in for that.
    const standsIn = isPlain && !gate.readOnly && sandboxed === (gate.mode !== 'full-access')
    const [recording, before] = await Promise.all([recordRun(context, cwd, sandboxed), tracker.checkpoint()])
    async function end(command: Command, itemId: ItemId): Promise<void> {
      const run = await recording.runOf(command, newId(RunId), itemId)
      if (run.ending !== 'finished' || signal.aborted) return
      rememberFailures(context, check, run)
      if (!standsIn || (check.kind === 'test' && !run.counted)) return
      const after = await tracker.checkpoint({ thorough: true })
      if (!before || before.tree !== after?.tree) return
      await records.save(run)
      kept.keep(check, after.tree, run, false)
    }
    return { ...recording, end }
  }

  /** Keeps the widest test command of each folder, for a project whose manifests name none. */
  function remember(found: CheckCommand['checks'], ended: Command): void {
    const ran = found
      .filter(({ kind, words }) => kind === 'test' && !lacksProgram(words, ended))
      .map(({ command, cwd, narrow }) => ({ command, folder: relativeTo(root, cwd), narrow }))
    if (ran.length === 0) return
    const byFolder = Map.groupBy([...store.checkMemory.of(threadId).modelChecks, ...ran], ({ folder }) => folder)
    const widest = [...byFolder.values()].flatMap((own) => own.findLast(({ narrow }) => !narrow) ?? own.slice(-1))
    store.checkMemory.update(threadId, { modelChecks: widest.slice(-MOST_MODEL_CHECKS) })
  }

  const watch: CheckWatch['watch'] = async (text, cwd, { tty, sandboxed }) => {
    const mayStart = untilAborted(ready, signal)
    const [found, check] = await Promise.all([readCheckCommand(text, cwd), plainRunOf(text, cwd), mayStart])
    const own = found.checks.filter((each) => isInside(root, each.cwd))
    const kinds = [...own, ...(check ? [check] : [])].map(({ kind }) => kind)
    if (found.installs || kinds.length > 0) {
      kept.drop(found.installs || kinds.includes('build') ? undefined : kinds)
      renews = true
    }
    if (!check && !found.onlyChecks && !found.onlyLooks) kept.dropPresent()
    // Behind a pipe it still shows which tests fail. The reporter must not outlive the command, as it would after `&`.
    const [only] = found.onlyChecks && found.checks.length === 1 && !found.background ? found.checks : []
    const recorded = tty ? undefined : (check ?? (only && (await plainRunOf(only.command, only.cwd))))
    return {
      mark: kinds.length > 0 ? { voided: found.hidesExit && !check ? MASKED : null } : null,
      onlyChecks: onlyChecks(found) || (check !== undefined && check.kind !== 'build'),
      record: async () => (recorded ? record(recorded, cwd, sandboxed, recorded === check) : null),
      ended: (command) => remember(own, command),
    }
  }

  return {
    watch,
    onlyChecks: (text: string, cwd: string) => readCheckCommand(text, cwd).then(onlyChecks),
    /** The model ran a check or an install, so what was known of the checks may no longer hold. */
    renews: () => renews,
  }
}
