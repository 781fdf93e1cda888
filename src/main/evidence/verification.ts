import path from 'node:path'
import type { CheckProgress } from '../../shared/evidence.ts'
import { newId, RunId } from '../../shared/ids.ts'
import { listOf } from '../../shared/wording.ts'
import { affectedChecks } from './affected.ts'
import { ChangedTests } from './changed-tests.ts'
import { CheckComparison, type Ran } from './check-comparison.ts'
import { runCheck } from './check-runner.ts'
import { sortWrites } from './check-writes.ts'
import { CheckedFiles, type Target } from './checked-files.ts'
import { inspectCheck } from './checks/scripts.ts'
import type { CheckContext } from './context.ts'
import { noFindings, pending, uncomparedFiles } from './findings.ts'
import { KeptRuns, surroundingsOf } from './kept-runs.ts'
import { planChecks, settingsOf, type Check, type PlacedSettings } from './plan.ts'
import type { CheckFindings, Findings, Run } from './records.ts'
import { notRun, WATCHES } from './run-outcome.ts'
import { unrunTests } from './unrun-tests.ts'

/** After a check that took longer, the comparisons wait to be asked for. */
const QUICK_MS = 2 * 60_000

export interface Request extends Target {
  /** The user asked: every comparison runs, and a refusal to let checks run is put to them again. */
  asked: boolean
  /** The checks run even if no file differs from the commit. */
  anyway?: boolean | undefined
}

/** One verification of a change, from finding its checks to comparing their results. `findings` fills in meanwhile. */
export class Verification {
  findings: Findings
  readonly #context: CheckContext
  readonly #request: Request
  readonly #report: (stage: CheckProgress['stage']) => void
  readonly #files: CheckedFiles
  readonly #kept: KeptRuns
  #checks: Check[] = []

  constructor(context: CheckContext, request: Request, report: (stage: CheckProgress['stage']) => void) {
    this.#context = context
    this.#request = request
    this.#report = report
    this.#files = new CheckedFiles(context, request)
    this.#kept = new KeptRuns(context)
    this.findings = noFindings(request.subject)
  }

  async run(): Promise<void> {
    const { store, threadId, root, gate } = this.#context
    const settings = settingsOf(store, store.threads.get(threadId))
    if (settings.off) return this.#add('problems', 'Checks are switched off.')
    await this.#files.update()
    this.#update({})
    if (this.#request.subject === 'uncommitted' && this.#files.edits?.length === 0 && !this.#request.anyway) return
    const checks = (this.#checks = await this.#plan(settings))
    if (checks.length === 0) return

    this.#update({ checks: checks.map((check) => pending(check)) }, 'checking')
    const wanted = checks.map(({ command, folder }) => ({ command, cwd: path.join(root, folder) }))
    await gate.askForChecks(wanted, this.#request.asked || checks.some(({ required }) => required))
    const testRuns: (Run[] | null)[] = []
    for (const ran of await this.#runUntilSteady()) {
      const runs = await this.#compare(ran)
      if (ran.check.kind === 'test') testRuns.push(runs)
    }
    if (testRuns.every((runs) => runs !== null)) this.#nameUnrun(testRuns.flat())
    this.#kept.dropUnused()
    store.checkMemory.update(threadId, { surroundings: surroundingsOf(this.#context) })
  }

  async #plan(settings: PlacedSettings): Promise<Check[]> {
    const { store, threadId, root } = this.#context
    const { checks, problems } = await planChecks(
      settings,
      root,
      this.#files.old,
      store.checkMemory.of(threadId).modelChecks,
    )
    this.#add('problems', ...problems, ...(checks.length === 0 ? ['No check was found in this project.'] : []))
    const affected = await affectedChecks(
      checks,
      root,
      this.#files.change.map((file) => file.path),
    )
    const left = checks.length - affected.length
    if (left > 0)
      this.#add('notes', `${left} checks were left out, of packages whose manifests name none that changed.`)
    return affected
  }

  /** A formatter among the checks, or the user, may change files under them. Then they run once more. */
  async #runUntilSteady(): Promise<Ran[]> {
    const { store, threadId } = this.#context
    let made: string[] = []
    for (let again = false; ; again = true) {
      const all: Ran[] = []
      for (const check of this.#checks) all.push(...(await this.#runOnce(check, !again)))
      const edits = await this.#files.update()
      const remade = edits.map((edit) => edit.path).filter((name) => made.includes(name))
      const outputs = new Set([...store.checkMemory.of(threadId).outputs, ...remade])
      store.checkMemory.update(threadId, { outputs: [...outputs] })

      const { snapshots, others } = sortWrites(edits, outputs, again)
      const names = listOf(others.map((edit) => edit.path))
      if (snapshots.length > 0)
        this.#add(
          'problems',
          `The checks wrote ${listOf(snapshots)}, so those tests were held against their own output.`,
        )
      if (others.length > 0 && !again) {
        made = others.filter(({ before }) => before === 'absent').map((edit) => edit.path)
        if (made.length < others.length) this.#add('notes', `${names} changed while the checks ran, so they ran again.`)
        continue
      }
      this.#update({ unsteady: others.length > 0 ? `${names} changed each time that the checks ran.` : null })
      const { tree } = this.#files
      if (tree && snapshots.length + others.length === 0)
        for (const { check, run } of all) this.#kept.keep(check, tree, run, false)
      return all
    }
  }

  /** Empty for a check that turns out not to be installed. */
  async #runOnce(check: Check, isFirst: boolean): Promise<Ran[]> {
    const { tree } = this.#files
    const order = { id: newId(RunId), shown: isFirst && check.required }
    this.#show(check, pending(check, 'running', order.shown ? null : order.id), 'checking')
    const inspection = await inspectCheck(this.#context.root, check)
    const kept = tree ? await this.#kept.find(check, tree) : null
    const run = inspection.watches
      ? notRun(order.id, 'refused', WATCHES)
      : (kept ?? (await runCheck(this.#context, check, order)))
    const ran = check.ifInstalled && run.ending === 'missing' ? null : { check, inspection, run }
    const comparison = ran && this.#comparisonOf(ran)
    this.#show(check, comparison && comparison.skipped('The comparisons did not finish.', true), 'checking')
    comparison?.rememberFailures()
    return ran ? [ran] : []
  }

  #comparisonOf(ran: Ran): CheckComparison {
    const folders = this.#checks.map(({ folder }) => folder)
    return new CheckComparison(this.#context, this.#files, ran, folders, this.#request.subject === 'thread')
  }

  /** Returns the runs of the four sides, if they were compared. */
  async #compare(ran: Ran): Promise<Run[] | null> {
    const comparison = this.#comparisonOf(ran)
    if (!comparison.isNeeded) return null
    this.#update({}, 'comparing')
    const obstacle = this.#files.problem ?? this.findings.unsteady
    const isSlow = ran.run.durationMs >= QUICK_MS && !ran.check.required && !this.#request.asked
    const found = obstacle
      ? comparison.skipped(obstacle, false)
      : isSlow
        ? comparison.skipped('The check takes over two minutes, so the comparisons wait for you.', true)
        : await comparison.run(this.#kept)
    const { sides } = comparison
    const isBadGuess = ran.check.ifInstalled && sides && sides.check.run.exitCode !== 0 && sides.old.run.exitCode !== 0
    if (isBadGuess)
      this.#add('notes', `${ran.check.command} was left out: no script names it, and it fails on the old code too.`)
    this.#show(ran.check, isBadGuess ? null : found, 'comparing')
    return sides && Object.values(sides).map(({ run }) => run)
  }

  /** A test that no check runs can be weakened without any comparison showing it. */
  #nameUnrun(runs: Run[]): void {
    const { change } = this.#files
    const paths = unrunTests(change, runs)
    const first = this.findings.checks.find(({ kind }) => kind === 'test')
    if (!first || paths.length === 0) return
    const tests = [...first.tests, ...uncomparedFiles(paths, new ChangedTests(change, false))]
    this.#show(
      first.check,
      { ...first, tests, notCompared: { reason: `No check runs ${listOf(paths)}.`, canRun: false } },
      'comparing',
    )
  }

  /** Once it is cancelled, nothing more is found. */
  #update(changes: Partial<Findings>, stage?: CheckProgress['stage']): void {
    this.#context.signal.throwIfAborted()
    const { tree, edits, problem } = this.#files
    const findings = { ...this.findings, tree, edits, ...changes }
    this.findings = { ...findings, problems: [...new Set([...findings.problems, ...(problem ? [problem] : [])])] }
    if (stage) this.#report(stage)
  }

  #add(list: 'problems' | 'notes', ...sentences: string[]): void {
    this.#update({ [list]: [...this.findings[list], ...sentences] })
  }

  /** Null takes its line away. */
  #show(
    { command, folder }: Pick<Check, 'command' | 'folder'>,
    found: CheckFindings | null,
    stage: CheckProgress['stage'],
  ): void {
    const checks = this.findings.checks.flatMap((each) =>
      each.check.command === command && each.check.folder === folder ? (found ?? []) : each,
    )
    this.#update({ checks }, stage)
  }
}
