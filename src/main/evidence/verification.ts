import path from 'node:path'
import type { CheckProgress } from '../../shared/evidence.ts'
import { newId, RunId } from '../../shared/ids.ts'
import { listOf } from '../../shared/wording.ts'
import { affectedChecks } from './affected.ts'
import { changedTests, unrunTests } from './changed-tests.ts'
import { CheckedFiles, sortWrites, type Target } from './checked-files.ts'
import { inspectCheck } from './checks/scripts.ts'
import { needsComparing, runComparisons, withoutComparing, type Comparison, type Subject } from './comparisons.ts'
import type { CheckContext } from './context.ts'
import { failedEarlier, rememberFailures } from './earlier-failures.ts'
import { findingsOf, noFindings, pending, uncomparedFiles } from './findings.ts'
import { keptRuns, surroundingsOf, type KeptRuns } from './kept-runs.ts'
import { planChecks, settingsOf, type Check, type PlacedSettings } from './plan.ts'
import type { CheckFindings, Findings, Run } from './records.ts'
import type { Sides } from './results.ts'
import { ifRefused, runCheck } from './run-check.ts'
import { notRun, WATCHES } from './run-outcome.ts'
import { changeFor, sideRunner, type CheckRun } from './sides.ts'

/** After a check that took longer, the comparisons wait to be asked for. */
const QUICK_MS = 2 * 60_000

type Stage = CheckProgress['stage']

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
  readonly #report: (stage: Stage) => void
  readonly #files: CheckedFiles
  readonly #kept: KeptRuns
  #checks: Check[] = []

  constructor(context: CheckContext, request: Request, report: (stage: Stage) => void) {
    this.#context = context
    this.#request = request
    this.#report = report
    this.#files = new CheckedFiles(context, request)
    this.#kept = keptRuns(context)
    this.findings = noFindings(request.subject)
  }

  async run(): Promise<void> {
    const { store, threadId, root, gate } = this.#context
    const { subject, anyway, asked } = this.#request
    const settings = settingsOf(store, store.threads.get(threadId))
    if (settings.off) return this.#add('problems', 'Checks are switched off.')
    await gate.arrived('all')
    await this.#files.update()
    this.#update({})
    if (subject === 'uncommitted' && this.#files.edits?.length === 0 && !anyway) return
    const checks = (this.#checks = await this.#plan(settings))
    if (checks.length === 0) return

    this.#update({ checks: checks.map((check) => pending(check, 'waiting')) }, 'checking')
    const wanted = checks.map(({ command, folder }) => ({ command, cwd: path.join(root, folder) }))
    await gate.askForChecks(wanted, asked || checks.some(({ required }) => required))
    const tested: (Sides | null)[] = []
    for (const ran of await this.#runUntilSteady()) {
      const sides = await this.#compare(this.#subjectOf(ran))
      if (ran.check.kind === 'test') tested.push(sides)
    }
    if (tested.every((sides) => sides !== null))
      this.#nameUnrun(tested.flatMap((sides) => Object.values(sides).map(({ run }) => run)))
    this.#kept.dropUnused()
    store.checkMemory.update(threadId, { surroundings: surroundingsOf(this.#context) })
  }

  async #plan(settings: PlacedSettings): Promise<Check[]> {
    const { store, threadId, root } = this.#context
    const { change } = this.#files
    const old = new Map(change.filter(({ before }) => before !== 'uncaptured').map((file) => [file.path, file.old]))
    const { checks, problems } = await planChecks(settings, root, old, store.checkMemory.of(threadId).modelChecks)
    this.#add('problems', ...problems, ...(checks.length === 0 ? ['No check was found in this project.'] : []))
    const changed = change.map((file) => file.path)
    const affected = await affectedChecks(checks, root, changed)
    const left = checks.length - affected.length
    if (left > 0)
      this.#add('notes', `${left} checks were left out, of packages whose manifests name none that changed.`)
    return affected
  }

  /** A formatter among the checks, or the user, may change files under them. Then they run `again`, once. */
  async #runUntilSteady(again = false, madeBefore: string[] = []): Promise<CheckRun[]> {
    const { store, threadId } = this.#context
    const all: CheckRun[] = []
    for (const check of this.#checks) all.push(...(await this.#runOnce(check, check.required && !again)))
    const edits = await this.#files.update()
    const { tree, outputs } = this.#files
    for (const edit of edits) if (madeBefore.includes(edit.path)) outputs.add(edit.path)
    store.checkMemory.update(threadId, { outputs: [...outputs] })

    const { snapshots, others } = sortWrites(edits, outputs, again)
    const names = listOf(others.map((edit) => edit.path))
    if (snapshots.length > 0)
      this.#add('problems', `The checks wrote ${listOf(snapshots)}, so those tests were held against their own output.`)
    if (others.length > 0 && !again) {
      const made = others.filter(({ before }) => before === 'absent').map((edit) => edit.path)
      if (made.length < others.length) this.#add('notes', `${names} changed while the checks ran, so they ran again.`)
      return this.#runUntilSteady(true, made)
    }
    this.#update({ unsteady: others.length > 0 ? `${names} changed each time that the checks ran.` : null })
    if (tree && snapshots.length + others.length === 0)
      for (const { check, run } of all) this.#kept.keep(check, tree, run, false)
    return all
  }

  /** Empty for a check that turns out not to be installed. */
  async #runOnce(check: Check, shown: boolean): Promise<CheckRun[]> {
    const { tree } = this.#files
    const id = newId(RunId)
    this.#show(check, pending(check, 'running', shown ? null : id), 'checking')
    const inspection = await inspectCheck(this.#context.root, check)
    const kept = tree ? await this.#kept.find(check, tree) : null
    const run = inspection.watches
      ? notRun(id, 'refused', WATCHES)
      : (kept ?? (await runCheck(this.#context, check, { id, shown })))
    if (check.ifInstalled && run.ending === 'missing') {
      this.#show(check, null, 'checking')
      return []
    }
    const subject = this.#subjectOf({ check, inspection, run })
    const meanwhile = withoutComparing(subject, 'The comparisons did not finish.', true)
    this.#show(check, findingsOf(subject, meanwhile), 'checking')
    if (this.#request.subject === 'thread') rememberFailures(this.#context, check, run, subject.changed.isEdited)
    return [subject]
  }

  /** On the files as they are now. What the thread remembers counts only if the change is the thread's. */
  #subjectOf(ran: CheckRun): Subject {
    const { store, threadId } = this.#context
    const folders = this.#checks.map(({ folder }) => folder)
    const [isThreads, isTest] = [this.#request.subject === 'thread', ran.check.kind === 'test']
    return {
      ...ran,
      changed: changedTests(changeFor(ran, this.#files.change, folders), isTest),
      earlier: isThreads ? failedEarlier(this.#context, ran.check, this.#files.editedSince) : [],
      lost: isThreads && isTest ? store.checkMemory.of(threadId).lost : [],
    }
  }

  /** Returns the four sides, if they were compared. */
  async #compare(subject: Subject): Promise<Sides | null> {
    if (!needsComparing(subject)) return null
    this.#update({}, 'comparing')
    const { check } = subject
    const comparison = await this.#comparisonOf(subject)
    const { sides } = comparison
    if (sides && this.#files.tree) this.#kept.keep(check, this.#files.tree, sides.check.run, false)
    const isBadGuess = check.ifInstalled && sides && sides.check.run.exitCode !== 0 && sides.old.run.exitCode !== 0
    if (isBadGuess)
      this.#add('notes', `${check.command} was left out: no script names it, and it fails on the old code too.`)
    this.#show(check, isBadGuess ? null : findingsOf(subject, comparison), 'comparing')
    return sides
  }

  async #comparisonOf(subject: Subject): Promise<Comparison> {
    const { gate, commands } = this.#context
    const obstacle = this.#files.problem ?? this.findings.unsteady
    if (obstacle) return withoutComparing(subject, obstacle, false)
    if (subject.run.durationMs >= QUICK_MS && !subject.check.required && !this.#request.asked)
      return withoutComparing(subject, 'The check takes over two minutes, so the comparisons wait for you.', true)
    const likeInView = gate.mode !== 'full-access' && !(await commands.stillRunning())
    const runSide = sideRunner(this.#context, this.#files, this.#kept, subject, likeInView)
    const skipped = ifRefused(({ message }) => withoutComparing(subject, message, false))
    return runComparisons(subject, likeInView, runSide).catch(skipped)
  }

  /** A test that no check runs can be weakened without any comparison showing it. */
  #nameUnrun(runs: Run[]): void {
    const { change } = this.#files
    const paths = unrunTests(change, runs)
    const first = this.findings.checks.find(({ kind }) => kind === 'test')
    if (!first || paths.length === 0) return
    const tests = [...first.tests, ...uncomparedFiles(paths, changedTests(change, false))]
    const notCompared = { reason: `No check runs ${listOf(paths)}.`, canRun: false }
    this.#show(first.check, { ...first, tests, notCompared }, 'comparing')
  }

  /** Once it is cancelled, nothing more is found. */
  #update(changes: Partial<Findings>, stage?: Stage): void {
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
  #show({ command, folder }: Pick<Check, 'command' | 'folder'>, found: CheckFindings | null, stage: Stage): void {
    const isOwn = ({ check }: CheckFindings): boolean => check.command === command && check.folder === folder
    this.#update({ checks: this.findings.checks.flatMap((each) => (isOwn(each) ? (found ?? []) : each)) }, stage)
  }
}
