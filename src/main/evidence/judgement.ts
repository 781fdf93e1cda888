import path from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import type { CheckProgress, Proof } from '../../shared/evidence.ts'
import { newId, RunId } from '../../shared/ids.ts'
import { listOf } from '../../shared/wording.ts'
import { blobsOf } from '../workspace/snapshots/replay.ts'
import type { Snapshot } from '../workspace/snapshots/snapshot.ts'
import { threadChange, uncommittedChange } from './change.ts'
import { ChangedTests } from './changed-tests.ts'
import { runCheck } from './check-runner.ts'
import { sortWrites } from './check-writes.ts'
import { inspectCheck, type Inspection } from './checks/scripts.ts'
import { observe } from './compare.ts'
import { runComparisons, type RunSide } from './comparisons.ts'
import type { CheckContext } from './context.ts'
import { failedEarlier, rememberFailures } from './earlier-failures.ts'
import { finished, noFindings, pending, UNCAPTURED, withTests } from './findings.ts'
import { KeptRuns, surroundingsOf } from './kept-runs.ts'
import { unsettledEdits } from './old-files.ts'
import { planChecks, settingsOf, type Check } from './plan.ts'
import type { CheckFindings, Findings, Run } from './records.ts'
import { resultsOf } from './results.ts'
import { notRun, WATCHES } from './run-outcome.ts'
import { changeFor, filesOf, nameOfView, readChange, type ChangedFile } from './sides.ts'

/** After a check that took longer, the comparisons wait to be asked for. */
const QUICK_MS = 2 * 60_000

export interface Request {
  /** With `uncommitted`, the old files are those of the commit `base`, or of HEAD. */
  subject: Proof['subject']
  base?: string | undefined
  /** The user asked: every comparison runs, and a refusal to let checks run is put to them again. */
  asked: boolean
}

interface Ran {
  check: Check
  inspection: Inspection
  run: Run
}

/** One judging of a change, from finding its checks to comparing their results. `findings` fills in meanwhile. */
export class Judgement {
  findings: Findings
  readonly #context: CheckContext
  readonly #request: Request
  readonly #report: (stage: CheckProgress['stage']) => void
  readonly #kept: KeptRuns
  #files: Snapshot | null = null
  #change: ChangedFile[] = []
  /** Why the old files are not known, if they are not. */
  #unknown: string | null = null

  constructor(context: CheckContext, request: Request, report: (stage: CheckProgress['stage']) => void) {
    this.#context = context
    this.#request = request
    this.#report = report
    this.#kept = new KeptRuns(context)
    this.findings = noFindings(request.subject)
  }

  async run(): Promise<void> {
    const { store, threadId, root, gate } = this.#context
    this.#pin(await this.#snapshot())
    await this.#readChange()
    if (this.findings.subject === 'uncommitted' && this.findings.edits?.length === 0) return
    const settings = settingsOf(store, store.threads.get(threadId))
    const old = new Map(
      this.#change.filter(({ before }) => before !== 'uncaptured').map(({ path, old }) => [path, old]),
    )
    const { checks, problems } = await planChecks(settings, root, old, this.#memory.modelChecks)
    const none = settings.off ? 'Checks are switched off.' : 'No check was found in this project.'
    this.#note('problems', ...problems, ...(checks.length === 0 ? [none] : []))
    if (checks.length === 0) return

    this.#update({ checks: checks.map((check) => pending(check)) }, 'checking')
    const wanted = checks.map(({ command, folder }) => ({ command, cwd: path.join(root, folder) }))
    await gate.askForChecks(wanted, this.#request.asked || checks.some(({ required }) => required))
    const ran = await this.#runUntilSteady(checks)
    for (const each of ran) await this.#compare(each, checks)
    if (this.findings.unsteady === null) await this.#followOutputs()
    this.#kept.dropUnused()
    store.checkMemory.update(threadId, { surroundings: surroundingsOf(this.#context) })
  }

  get #memory() {
    return this.#context.store.checkMemory.of(this.#context.threadId)
  }

  /** Once it is cancelled, nothing more is found. */
  #update(changes: Partial<Findings>, stage?: CheckProgress['stage']): void {
    this.#context.signal.throwIfAborted()
    this.findings = { ...this.findings, ...changes }
    if (stage) this.#report(stage)
  }

  #note(list: 'problems' | 'notes', ...sentences: string[]): void {
    this.#update({ [list]: [...new Set([...this.findings[list], ...sentences])] })
  }

  /** Null takes its line away. */
  #show({ command, folder }: Check, found: CheckFindings | null, stage: CheckProgress['stage']): void {
    const checks = this.findings.checks.flatMap((each) =>
      each.check.command === command && each.check.folder === folder ? (found ?? []) : each,
    )
    this.#update({ checks }, stage)
  }

  #snapshot(): Promise<Snapshot | null> {
    return this.#context.ledger.cut({ thorough: true })
  }

  #pin(files: Snapshot | null): void {
    this.#files = files
    this.#update({ tree: files?.tree ?? null })
    if (!files) this.#note('problems', UNCAPTURED)
  }

  async #readChange(): Promise<void> {
    const { store, threadId, turnId, root, ledger, environment } = this.#context
    const { shadow } = ledger
    if (!this.#files) return
    try {
      const edits =
        this.#request.subject === 'uncommitted'
          ? await uncommittedChange(shadow, environment, this.#request.base)
          : await threadChange(shadow, unsettledEdits(store, threadId, root), this.#files.tree)
      const { outputs } = this.#memory
      const own = edits.filter((edit) => !outputs.includes(edit.path))
      this.#change = await readChange(shadow, own)
      await shadow.storeAll([], turnId, blobsOf(own.flatMap(({ before, after }) => [before, after])))
      this.#update({ edits: own })
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      this.#unknown = `The old files are not known. ${error.message}`
      this.#note('problems', this.#unknown)
    }
  }

  async #runAll(checks: Check[], showsRequired: boolean): Promise<Ran[]> {
    const ran: Ran[] = []
    for (const check of checks) {
      this.#show(check, pending(check, 'running'), 'checking')
      const inspection = await inspectCheck(this.#context.root, check)
      const run = inspection.watches
        ? notRun(newId(RunId), 'refused', WATCHES)
        : ((this.#files && (await this.#kept.find(check, this.#files.tree))) ??
          (await runCheck(this.#context, check, { shown: showsRequired && check.required })))
      if (check.ifInstalled && run.ending === 'missing') {
        this.#show(check, null, 'checking')
        continue
      }
      ran.push({ check, inspection, run })
      this.#show(
        check,
        this.#uncompared({ check, inspection, run }, checks, 'The comparisons did not finish.', true),
        'checking',
      )
    }
    return ran
  }

  /** A formatter among the checks, or the user, may change files under them. Then they run once more. */
  async #runUntilSteady(checks: Check[]): Promise<Ran[]> {
    const { store, threadId, ledger } = this.#context
    let made: string[] = []
    for (let again = false; ; again = true) {
      const before = this.#files
      const ran = await this.#runAll(checks, !again)
      const after = await this.#snapshot()
      const edits = before && after ? await ledger.shadow.diff(before, after) : []
      const outputs = new Set([
        ...this.#memory.outputs,
        ...edits.map(({ path }) => path).filter((path) => made.includes(path)),
      ])
      const { snapshots, others } = sortWrites(edits, outputs, again)
      const names = listOf(others.map(({ path }) => path))
      store.checkMemory.update(threadId, { outputs: [...outputs] })
      this.#pin(before && after)
      if (snapshots.length > 0)
        this.#note(
          'problems',
          `The checks wrote ${listOf(snapshots)}, so those tests were held against their own output.`,
        )
      if (edits.length > 0) await this.#readChange()
      if (others.length === 0) {
        for (const { check, run } of after && snapshots.length === 0 ? ran : [])
          this.#kept.keep(check, after?.tree ?? '', run)
        return ran
      }
      if (again) {
        this.#update({ unsteady: `${names} changed each time that the checks ran.` })
        return ran
      }
      made = others.filter((edit) => edit.before === 'absent').map(({ path }) => path)
      if (made.length < others.length) this.#note('notes', `${names} changed while the checks ran, so they ran again.`)
    }
  }

  /** Whether the files are still those that were checked, apart from what a check always writes. */
  async #followOutputs(): Promise<boolean> {
    const [before, after] = [this.#files, await this.#snapshot()]
    if (!before || !after) return false
    const edits = await this.#context.ledger.shadow.diff(before, after)
    const { snapshots, others } = sortWrites(edits, new Set(this.#memory.outputs), false)
    if (snapshots.length + others.length > 0) return false
    this.#pin(after)
    return true
  }

  #changeOf({ check, inspection }: Ran, checks: Check[]) {
    const folders = checks.map(({ folder }) => folder)
    const change = changeFor(check, this.#change, inspection.scripts, folders)
    const ownThread = this.#request.subject === 'thread'
    return {
      change,
      changed: new ChangedTests(change, check.kind === 'test'),
      edits: new Map(change.map((file) => [file.path, file])),
      earlier: ownThread ? failedEarlier(this.#context, check) : [],
      lost: ownThread && check.kind === 'test' ? this.#memory.lost : [],
    }
  }

  /** What is known of a check from its own run alone. */
  #uncompared(ran: Ran, checks: Check[], reason: string, canRun: boolean): CheckFindings {
    const { check, run, inspection } = ran
    const found = finished(check, run, inspection.idle)
    if (run.ending !== 'finished') return found
    const { changed, edits, earlier, lost } = this.#changeOf(ran, checks)
    const observations = observe(resultsOf(check.command, run), changed, earlier)
    const needsNone = check.kind !== 'test' && found.check.state === 'passed' && changed.files.length === 0
    const notCompared = needsNone ? null : { reason, canRun }
    const uncompared = [...new Set([...changed.doubtful, ...lost])]
    return withTests(found, { observations, runs: {}, notCompared, uncompared }, changed, edits)
  }

  async #compare(ran: Ran, checks: Check[]): Promise<void> {
    const { check, run, inspection } = ran
    const skip = (reason: string, canRun: boolean) =>
      this.#show(check, this.#uncompared(ran, checks, reason, canRun), 'comparing')
    const { changed, change, edits, earlier, lost } = this.#changeOf(ran, checks)
    const isClean = check.kind !== 'test' && run.exitCode === 0 && changed.files.length === 0
    if (run.ending !== 'finished' || isClean) return
    const obstacle =
      this.#unknown ?? this.findings.unsteady ?? (this.#files ? null : 'The files could not be captured.')
    if (obstacle) return skip(obstacle, false)
    if (run.durationMs >= QUICK_MS && !check.required && !this.#request.asked)
      return skip('The check takes over two minutes, so the comparisons wait for you.', true)

    this.#report('comparing')
    const { gate, commands } = this.#context
    const hasCodeChange = change.some(({ role }) => role === 'code' || role === 'both')
    const likeInView = gate.mode !== 'full-access' && !(await commands.stillRunning())
    try {
      const subject = { check, run, changed, hasCodeChange, earlier, idle: inspection.idle, likeInView }
      const { sides, observations, gap } = await runComparisons(subject, this.#sideRunner(ran, change))
      // Where a file's old form was never captured, the old side holds some of the change.
      const isPartial = change.some(({ before }) => before === 'uncaptured')
      const hidesProof =
        sides.oldCode.run.unread && changed.hasTests && !observations.some(({ group }) => group === 'failWithoutChange')
      const reason =
        gap ??
        (hidesProof ? 'No test opened the changed source files. The tests may run a built or installed copy.' : null)
      const uncaptured = changed.files.filter(({ before }) => before === 'uncaptured').map(({ path }) => path)
      const comparison = {
        observations: observations.filter(({ group }) => !isPartial || group !== 'passWithoutChange'),
        runs: Object.fromEntries(Object.entries(sides).map(([side, results]) => [side, results.run.id])),
        notCompared: reason === null ? null : { reason, canRun: false },
        uncompared: [...new Set([...uncaptured, ...lost])],
      }
      if (this.#files) this.#kept.keep(check, this.#files.tree, sides.check.run)
      this.#show(
        check,
        withTests(finished(check, sides.check.run, inspection.idle), comparison, changed, edits),
        'comparing',
      )
      if (this.#request.subject === 'thread') rememberFailures(this.#context, check, sides.check.run, sides.old)
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      skip(error.message, false)
    }
  }

  /** Gives a side's run: a kept one if there is one, or else a new one. */
  #sideRunner({ check, run: { id, durationMs } }: Ran, change: ChangedFile[]): RunSide {
    const { store, threadId, ledger } = this.#context
    const nameOf = async (reference: string, tree: string, files: ReturnType<typeof filesOf>) =>
      nameOfView(ledger.shadow, reference, tree, files, change)
    return async (side, again) => {
      const tree = this.#files?.tree ?? ''
      const files = side === 'check' ? undefined : side === 'control' ? [] : filesOf(side, change)
      const reference = this.#memory.reference ?? tree
      // A reference that was cleared with the snapshots gives way to a new one.
      const viewed = files && (await nameOf(reference, tree, files).catch(() => null))
      if (files) store.checkMemory.update(threadId, { reference: viewed ? reference : null })
      const name = `${viewed ?? id} ${again}`
      const kept = await this.#kept.find(check, name)
      if (kept) return kept
      const run = await runCheck(this.#context, check, { files, usualMs: durationMs })
      // A view shows the present files through its gaps.
      if (!(await this.#followOutputs())) throw new Refusal('The files changed during the comparisons.')
      this.#kept.keep(check, name, run)
      return run
    }
  }
}
