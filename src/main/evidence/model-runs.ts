import path from 'node:path'
import { newId, RunId } from '../../shared/ids.ts'
import { relativeTo } from '../changes/tracking/groups.ts'
import type { Command } from '../sandbox/command.ts'
import { isInside } from '../system/paths.ts'
import { untilAborted } from '../system/waiting.ts'
import type { CheckWatch, WatchedCommand } from '../tools/tool.ts'
import { readCheckCommand, spellingsOf, type CheckCommand } from './checks/commands.ts'
import type { CheckContext } from './context.ts'
import { rememberFailures } from './earlier-failures.ts'
import { KeptRuns } from './kept-runs.ts'
import type { Check } from './plan.ts'
import { lacksProgram, recordRun } from './run-outcome.ts'

const MASKED = 'Its exit code is not that of the check in it.'
const MOST_MODEL_CHECKS = 10

/** A build is there to write files. */
const onlyChecks = (found: CheckCommand) => found.onlyChecks && found.checks.every(({ kind }) => kind !== 'build')

/** Follows the checks and installs among the model's commands. None of them decides a verdict by its text. */
export class ModelRuns implements CheckWatch {
  /** The model ran a check or an install, so what was known of the checks may no longer hold. */
  renews = false
  readonly #context: CheckContext
  readonly #checks: Check[]
  readonly #ready: Promise<unknown>
  #spellings: Promise<string[][]> | undefined

  /** No command starts before `ready`. */
  constructor(context: CheckContext, checks: Check[], ready: Promise<unknown>) {
    this.#context = context
    this.#checks = checks
    this.#ready = ready
  }

  onlyChecks: CheckWatch['onlyChecks'] = (text, cwd) => readCheckCommand(text, cwd).then(onlyChecks)

  watch: CheckWatch['watch'] = async (text, cwd, { tty, sandboxed }) => {
    const { root, signal } = this.#context
    const ready = untilAborted(this.#ready, signal)
    const [found, check] = await Promise.all([readCheckCommand(text, cwd), this.#plainRunOf(text, cwd), ready])
    const own = found.checks.filter((each) => isInside(root, each.cwd))
    const kinds = [...own, ...(check ? [check] : [])].map(({ kind }) => kind)
    const kept = new KeptRuns(this.#context)
    if (found.installs || kinds.length > 0) {
      kept.drop(found.installs || kinds.includes('build') ? undefined : kinds)
      this.renews = true
    }
    if (!check && !found.onlyChecks && !found.onlyLooks) kept.dropPresent()
    // Behind a pipe it still shows which tests fail. The reporter must not outlive the command, as it would after `&`.
    const [only] = found.onlyChecks && found.checks.length === 1 && !found.background ? found.checks : []
    const recorded = tty ? undefined : (check ?? (only && (await this.#plainRunOf(only.command, only.cwd))))
    return {
      mark: kinds.length > 0 ? { voided: found.hidesExit && !check ? MASKED : null } : null,
      onlyChecks: onlyChecks(found) || (check !== undefined && check.kind !== 'build'),
      record: async () => (recorded ? this.#record(recorded, cwd, sandboxed, recorded === check) : null),
      ended: (command) => this.#remember(own, command),
    }
  }

  /** The check that a command is, exactly and with nothing more. */
  async #plainRunOf(text: string, cwd: string): Promise<Check | undefined> {
    const spell = ({ command, folder }: Check) => spellingsOf(command, path.join(this.#context.root, folder))
    this.#spellings ??= Promise.all(this.#checks.map(spell))
    const [ran, wanted] = await Promise.all([spellingsOf(text, cwd), this.#spellings])
    return this.#checks.find((_, at) => ran.some((spelling) => wanted[at]?.includes(spelling)))
  }

  async #record(check: Check, cwd: string, sandboxed: boolean, isPlain: boolean): ReturnType<WatchedCommand['record']> {
    const { gate, tracker, records, signal } = this.#context
    // Only a run under the conditions of Warrant's own can stand in for that.
    const standsIn = isPlain && !gate.readOnly && sandboxed === (gate.mode !== 'full-access')
    const [recording, before] = await Promise.all([recordRun(this.#context, cwd, sandboxed), tracker.checkpoint()])
    return {
      ...recording,
      end: async (command, itemId) => {
        const run = await recording.runOf(command, newId(RunId), itemId)
        if (run.ending !== 'finished' || signal.aborted) return
        rememberFailures(this.#context, check, run)
        if (!standsIn || (check.kind === 'test' && !run.counted)) return
        const after = await tracker.checkpoint({ thorough: true })
        if (!before || before.tree !== after?.tree) return
        await records.save(run)
        new KeptRuns(this.#context).keep(check, after.tree, run, false)
      },
    }
  }

  /** Keeps the widest test command of each folder, for a project whose manifests name none. */
  #remember(checks: CheckCommand['checks'], ended: Command): void {
    const { store, threadId, root } = this.#context
    const ran = checks
      .filter(({ kind, words }) => kind === 'test' && !lacksProgram(words, ended))
      .map(({ command, cwd, narrow }) => ({ command, folder: relativeTo(root, cwd), narrow }))
    if (ran.length === 0) return
    const byFolder = Map.groupBy([...store.checkMemory.of(threadId).modelChecks, ...ran], ({ folder }) => folder)
    const widest = [...byFolder.values()].flatMap((own) => own.findLast(({ narrow }) => !narrow) ?? own.slice(-1))
    store.checkMemory.update(threadId, { modelChecks: widest.slice(-MOST_MODEL_CHECKS) })
  }
}
