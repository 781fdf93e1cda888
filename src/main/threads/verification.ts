import { messageOf, Refusal } from '../../shared/errors.ts'
import { COMPLETED, type Agent, type Ending, type Shortfall } from '../agent/agent.ts'
import { awaitAndReport } from '../tools/command-report.ts'
import { runCommand } from '../tools/run-command.ts'
import type { ToolContext, ToolResult } from '../tools/tool.ts'
import { draftMessage } from '../workspace/changes/draft.ts'
import { hasPassed } from '../workspace/tracking/verdict.ts'
import type { Check } from '../workspace/tracking/witness.ts'
import { receiptSoFar } from './receipts.ts'
import { checksOf } from './required-checks.ts'
import type { Services } from './services.ts'
import type { Place } from './timeline.ts'

const TIMEOUT_MS = 30 * 60_000
/** What the model is told of a failure, small enough for any usable window. */
const REPORT_BYTES = 8 * 1024

const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`

/** The commands that Warrant runs on its own account in a turn. They pass the same gate as the model's. */
export class Verification {
  readonly #services: Services
  readonly #place: Place
  readonly #context: ToolContext
  readonly #root: string

  constructor(services: Services, place: Place, context: Agent['context']) {
    this.#services = services
    this.#place = place
    this.#context = { ...context, resultBytes: REPORT_BYTES, show: (body) => services.timeline.start(place, body) }
    this.#root = context.changes.projectRoot
  }

  get #settings() {
    const { store } = this.#services
    return checksOf(store, store.threads.get(this.#place.threadId))
  }

  async run({ command, cwd }: Check): Promise<ToolResult> {
    const context = this.#context
    const wanted = { command, cwd, escalate: false, reason: null, tty: false, timeoutMs: TIMEOUT_MS }
    const result = await runCommand({ ...wanted, askedBy: 'warrant' }, context, (started) =>
      awaitAndReport(started, 2 * TIMEOUT_MS, context),
    )
    context.signal.throwIfAborted()
    return result
  }

  /** Null when it passed. */
  async #check(check: Check): Promise<Shortfall | null> {
    try {
      const { effect, text } = await this.run(check)
      return effect === 'failed'
        ? { summary: `${check.command} failed`, forModel: `The check \`${check.command}\` failed.\n${text}` }
        : null
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      return { summary: `${check.command} could not run (${error.message})`, forModel: null }
    }
  }

  /** Runs the required checks that have not passed on the files as they are, up to the first that fails. */
  async require(): Promise<Shortfall | null> {
    const { checks } = this.#settings
    if (checks.length === 0) return null
    // A check may rewrite files, which voids its own run or outdates another's. The next pass settles that.
    for (let pass = 0; ; pass++) {
      const trees = await this.#context.changes.trees()
      const runs = this.#services.store.runs.of(this.#place.turnId)
      const pending = checks.filter(({ command }) => !hasPassed(command, runs, trees))
      if (pending.length === 0) return null
      if (pass === 2)
        return {
          summary: `${pending.map(({ command }) => command).join(', ')} could not be tied to the files, which kept changing`,
          forModel: null,
        }
      for (const check of pending) {
        const shortfall = await this.#check(check)
        if (shortfall) return shortfall
      }
    }
  }

  /** Runs the required checks and these, all of them. A failure is the receipt's to report. */
  async rerun(checks: Check[]): Promise<Ending> {
    const all = [...this.#settings.checks, ...checks]
    for (const check of new Map(all.map((each) => [`${each.cwd}\0${each.command}`, each])).values()) {
      const shortfall = await this.#check(check)
      if (shortfall?.forModel === null) return { status: 'failed', error: `${shortfall.summary}.` }
      if (shortfall)
        this.#services.store.news.add(this.#place.threadId, `The user ran the checks again. ${shortfall.forModel}`)
    }
    return COMPLETED
  }

  async commitIfWanted(): Promise<void> {
    if (!this.#settings.commit) return
    const { receipt } = await receiptSoFar(this.#services, this.#place.threadId, this.#context.changes)
    if (receipt.verdict !== 'verified') return
    await this.#commit().catch((error: unknown) => {
      this.#context.signal.throwIfAborted()
      this.#services.timeline.add(this.#place, {
        type: 'notice',
        level: 'warning',
        text: `The turn was not committed: ${messageOf(error)}`,
      })
    })
  }

  /** As a command in the sandbox, because nobody is watching and the hooks may run what the agent wrote. */
  async #commit(): Promise<void> {
    const { store, lists, ledgers, sandbox } = this.#services
    const { threadId, turnId } = this.#place
    const own = new Set(
      store.edits
        .ofTurn(turnId)
        .filter(({ certain, root }) => certain && root === this.#root)
        .map(({ path }) => path),
    )
    if (own.size === 0) return
    const { files, problem } = await lists.uncommitted(ledgers.shadows.of(this.#root), sandbox.environment)
    if (problem && files.length === 0) throw new Refusal(problem)
    const paths = files
      .flatMap(({ path, renamedFrom }) => (renamedFrom ? [renamedFrom, path] : [path]))
      .filter((path) => own.has(path))
    if (paths.length === 0) return
    const message = draftMessage(store.items.latestText(threadId, 'user_message'), store.items.answerIn(turnId), paths)
    const named = paths.map(quoted).join(' ')
    const command = `git update-index --add --remove -- ${named} && git --literal-pathspecs commit --only -m ${quoted(message)} -- ${named}`
    if ((await this.run({ command, cwd: this.#root })).effect === 'failed')
      throw new Refusal('git failed, as its output shows.')
  }
}
