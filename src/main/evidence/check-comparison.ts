import { Refusal } from '../../shared/errors.ts'
import type { ViewFile } from '../sandbox/views/view.ts'
import { ChangedTests } from './changed-tests.ts'
import { runCheck } from './check-runner.ts'
import type { CheckedFiles } from './checked-files.ts'
import type { Inspection } from './checks/scripts.ts'
import { observe } from './compare.ts'
import { runComparisons, type RunSide } from './comparisons.ts'
import type { CheckContext } from './context.ts'
import { failedEarlier, rememberFailures, type FailedEarlier } from './earlier-failures.ts'
import { finished, withTests } from './findings.ts'
import type { KeptRuns } from './kept-runs.ts'
import type { Observation, Sides } from './observation.ts'
import type { Check } from './plan.ts'
import type { CheckFindings, Run } from './records.ts'
import { resultsOf } from './results.ts'
import { changeFor, filesOf, nameOfView, type ChangedFile } from './sides.ts'

const UNREAD = 'No test opened the changed source files. The tests may run a built or installed copy.'

/** A check's run on the present files. */
export interface Ran {
  check: Check
  inspection: Inspection
  run: Run
}

/** Holds one check's run against the old files. */
export class CheckComparison {
  /** Null until they are compared. */
  sides: Sides | null = null
  readonly #context: CheckContext
  readonly #files: CheckedFiles
  readonly #ran: Ran
  readonly #change: ChangedFile[]
  readonly #changed: ChangedTests
  readonly #isThreads: boolean
  readonly #earlier: FailedEarlier[]
  readonly #lost: string[]

  /** `folders` are those of all the checks. What the thread remembers counts only if the change `isThreads`. */
  constructor(context: CheckContext, files: CheckedFiles, ran: Ran, folders: string[], isThreads: boolean) {
    const { check, inspection, run } = ran
    this.#context = context
    this.#files = files
    this.#ran = ran
    this.#change = changeFor(check, run, files.change, inspection.scripts, folders)
    this.#changed = new ChangedTests(this.#change, check.kind === 'test')
    this.#isThreads = isThreads
    this.#earlier = isThreads ? failedEarlier(context, check, files.editedSince) : []
    this.#lost = isThreads && check.kind === 'test' ? context.store.checkMemory.of(context.threadId).lost : []
  }

  /** A linter or type checker that passes under unchanged settings has nothing to be compared with. */
  get isNeeded(): boolean {
    const { check, run } = this.#ran
    return run.ending === 'finished' && (check.kind === 'test' || run.exitCode !== 0 || this.#changed.files.length > 0)
  }

  /** Records which of the thread's own tests fail, so that they are missed if they go. */
  rememberFailures(): void {
    const { check, run } = this.#ran
    if (this.#isThreads) rememberFailures(this.#context, check, run, (test) => this.#changed.holding(test).length > 0)
  }

  /** What is known from the check's own run alone. */
  skipped(reason: string, canRun: boolean): CheckFindings {
    const { check, run, inspection } = this.#ran
    const found = finished(check, run, inspection)
    if (!this.isNeeded) return found
    const observations = observe(resultsOf(check.command, run), this.#changed, this.#earlier)
    const uncompared = [...this.#changed.doubtful, ...this.#lost]
    return withTests(found, { observations, runs: {}, notCompared: { reason, canRun }, uncompared }, this.#changed)
  }

  async run(kept: KeptRuns): Promise<CheckFindings> {
    try {
      return await this.#compare(kept)
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      return this.skipped(error.message, false)
    }
  }

  async #compare(kept: KeptRuns): Promise<CheckFindings> {
    const { gate, commands } = this.#context
    const { check, run, inspection } = this.#ran
    const changed = this.#changed
    const subject = {
      ...{ check, run, changed, earlier: this.#earlier, idle: inspection.idle },
      isNew:
        check.origin === 'added' ||
        (!check.existed && !changed.hasExisting && inspection.scripts.every((path) => changed.isAdded(path))),
      hasCodeChange: this.#change.some(({ role }) => role === 'code' || role === 'both'),
      likeInView: gate.mode !== 'full-access' && !(await commands.stillRunning()),
    }
    const { sides, observations, gap } = await runComparisons(subject, (side, again) =>
      this.#runSide(kept, subject.likeInView, side, again),
    )
    if (this.#files.tree) kept.keep(check, this.#files.tree, sides.check.run, false)
    this.sides = sides

    const uncaptured = this.#change.filter(({ before }) => before === 'uncaptured')
    // That a test does the same on the old code means nothing, unless that code really ran.
    const isSame = ({ group }: Observation): boolean => group === 'passWithoutChange' || group === 'alreadyFailing'
    const proves = observations.some(({ group }) => group === 'failWithoutChange')
    const doubt =
      uncaptured.length > 0
        ? `The old form of ${uncaptured[0]?.path} is not in the snapshots.`
        : sides.oldCode.run.unread && !proves
          ? UNREAD
          : null
    const reason = gap ?? (observations.some(isSame) ? doubt : null)
    const doubted = (each: Observation): Observation[] =>
      each.group === 'alreadyFailing' ? [{ ...each, group: 'failing' }] : []
    const comparison = {
      observations: observations.flatMap((each) => (doubt && isSame(each) ? doubted(each) : each)),
      runs: Object.fromEntries(Object.entries(sides).map(([side, results]) => [side, results.run.id])),
      notCompared: reason === null ? null : { reason, canRun: false },
      uncompared: [...uncaptured.filter(({ role }) => role !== 'code').map(({ path }) => path), ...this.#lost],
    }
    return withTests(finished(check, sides.check.run, inspection), comparison, changed)
  }

  /** A kept run if there is one, or else a new one. */
  async #runSide(kept: KeptRuns, isAlike: boolean, ...[side, again]: Parameters<RunSide>): Promise<Run> {
    const { check, run: own } = this.#ran
    const files = side === 'check' ? undefined : side === 'control' ? [] : filesOf(side, this.#change)
    const name = `${files ? await this.#nameOf(files) : own.id} ${again}`
    // Once the tests have all passed in a view, it is known that they can.
    const isTrial = side === 'control' && isAlike
    const known = (await kept.find(check, name)) ?? (isTrial ? await kept.find(check, side) : null)
    if (known) return known
    const run = await runCheck(this.#context, check, { files, usualMs: own.durationMs })
    // A view shows the present files through its gaps.
    if (!(await this.#files.areSteady())) throw new Refusal('The files changed during the comparisons.')
    kept.keep(check, isTrial && run.exitCode === 0 && !run.copied ? side : name, run, files !== undefined)
    return run
  }

  async #nameOf(files: ViewFile[]): Promise<string> {
    const { store, threadId, tracker } = this.#context
    const tree = this.#files.tree ?? ''
    const against = async (reference: string): Promise<string> => {
      const name = await nameOfView(tracker.snapshots, reference, tree, files, this.#change)
      store.checkMemory.update(threadId, { reference })
      return name
    }
    // A reference that was cleared with the snapshots gives way to a new one.
    return against(store.checkMemory.of(threadId).reference ?? tree).catch(() => against(tree))
  }
}
