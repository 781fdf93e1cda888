import path from 'node:path'
import { newId, RunId } from '../../shared/ids.ts'
import { relativeTo } from '../changes/tracking/groups.ts'
import type { Command } from '../sandbox/command.ts'
import { onlyLooks } from '../shell/looks.ts'
import { readCommand } from '../shell/read.ts'
import { isInside } from '../system/paths.ts'
import { untilAborted } from '../system/waiting.ts'
import type { CheckWatch, WatchedCommand } from '../tools/tool.ts'
import { recordIn } from './check-runner.ts'
import { isPlainRunOf, readCheckCommand, type CheckCommand } from './checks/commands.ts'
import type { CheckContext } from './context.ts'
import { rememberFailures } from './earlier-failures.ts'
import { KeptRuns } from './kept-runs.ts'
import type { Check } from './plan.ts'
import { lacksProgramOf, runOf } from './run-outcome.ts'

const MASKED = 'Its exit code is not that of the check in it.'
const MOST_MODEL_CHECKS = 10

/** A build is there to write files. */
const onlyChecks = (found: CheckCommand): boolean =>
  found.onlyChecks && found.checks.every(({ kind }) => kind !== 'build')

/** Follows the checks and installs among the model's commands. None of them decides a verdict by its text. */
export class ModelRuns implements CheckWatch {
  /** The model ran a check or an install, so what was known of the checks may no longer hold. */
  renews = false
  readonly #context: CheckContext
  readonly #checks: Check[]
  readonly #ready: Promise<unknown>
  readonly #kept: KeptRuns

  /** No command starts before `ready`. */
  constructor(context: CheckContext, checks: Check[], ready: Promise<unknown>) {
    this.#context = context
    this.#checks = checks
    this.#ready = ready
    this.#kept = new KeptRuns(context)
  }

  async onlyChecks(text: string, cwd: string): Promise<boolean> {
    return onlyChecks(await readCheckCommand(text, cwd))
  }

  async watch(
    text: string,
    cwd: string,
    { tty, sandboxed }: { tty: boolean; sandboxed: boolean },
  ): Promise<WatchedCommand> {
    const { root, gate, signal } = this.#context
    const ready = untilAborted(this.#ready, signal)
    const [found, check] = await Promise.all([readCheckCommand(text, cwd), this.#plainRunOf(text, cwd), ready])
    const kinds = [...found.checks.filter((each) => isInside(root, each.cwd)), ...(check ? [check] : [])].map(
      ({ kind }) => kind,
    )
    const renews = found.installs || kinds.length > 0
    if (renews) this.#kept.drop(found.installs || kinds.includes('build') ? undefined : kinds)
    if (!check && !found.onlyChecks && !(await readCommand(text).then(onlyLooks, () => false))) this.#kept.dropPresent()
    this.renews ||= renews
    // Only a run under the conditions of Warrant's own can stand in for that.
    const standsIn = check !== undefined && !gate.readOnly && sandboxed === (gate.mode !== 'full-access')
    // Behind a pipe it still shows which tests fail. The reporter must not outlive the command, as it would after `&`.
    const [only] = found.onlyChecks && found.checks.length === 1 && !found.background ? found.checks : []
    const recorded = tty ? undefined : (check ?? (only && (await this.#plainRunOf(only.command, only.cwd))))
    return {
      mark: kinds.length > 0 ? { voided: found.hidesExit && !check ? MASKED : null } : null,
      onlyChecks: onlyChecks(found) || (check !== undefined && check.kind !== 'build'),
      record: () => (recorded ? this.#record(recorded, cwd, sandboxed, standsIn) : Promise.resolve(null)),
      ended: (command) => this.#remember(found, command),
    }
  }

  async #plainRunOf(text: string, cwd: string): Promise<Check | undefined> {
    for (const check of this.#checks) {
      const mentioned = check.command.split(/\s+/).some((word) => text.includes(word))
      const place = { command: check.command, cwd: path.join(this.#context.root, check.folder) }
      if (mentioned && (await isPlainRunOf(text, cwd, place))) return check
    }
    return undefined
  }

  async #record(
    check: Check,
    cwd: string,
    sandboxed: boolean,
    standsIn: boolean,
  ): ReturnType<WatchedCommand['record']> {
    const { commands, root, tracker, records, signal } = this.#context
    const [recording, before] = await Promise.all([recordIn(commands, sandboxed, root, cwd), tracker.checkpoint()])
    return {
      environment: (env) => recording.environment(env),
      hear: (text) => recording.hear(text),
      end: async (command, itemId) => {
        const run = await runOf({ id: newId(RunId), itemId }, command, recording, this.#context)
        if (run.ending !== 'finished' || signal.aborted) return
        rememberFailures(this.#context, check, run)
        if (!standsIn || (check.kind === 'test' && !run.counted)) return
        const after = await tracker.checkpoint({ thorough: true })
        if (!before || before.tree !== after?.tree) return
        await records.save(run)
        this.#kept.keep(check, after.tree, run, false)
      },
    }
  }

  /** Keeps the widest test command of each folder, for a project whose manifests name none. */
  #remember({ checks }: CheckCommand, command: Command): void {
    const { store, threadId, root } = this.#context
    const ran = checks.filter(
      (check) => check.kind === 'test' && isInside(root, check.cwd) && !lacksProgramOf(check.command, command),
    )
    if (ran.length === 0) return
    const all = [
      ...store.checkMemory.of(threadId).modelChecks,
      ...ran.map(({ command, cwd, narrow }) => ({ command, folder: relativeTo(root, cwd), narrow })),
    ]
    const widest = [...Map.groupBy(all, ({ folder }) => folder).values()].flatMap(
      (own) => own.findLast(({ narrow }) => !narrow) ?? own.slice(-1),
    )
    store.checkMemory.update(threadId, { modelChecks: widest.slice(-MOST_MODEL_CHECKS) })
  }
}
