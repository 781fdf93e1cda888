import { HELD_BACK } from '../../shared/commit.ts'
import { messageOf } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import { draftMessage } from '../changes/diffs/draft.ts'
import { settingsOf } from '../evidence/plan.ts'
import { verdictOn, verdictOf } from '../evidence/verdict.ts'
import { quoteWords } from '../shell/words.ts'
import type { Store } from '../store/store.ts'
import type { Commits } from '../threads/commits/commits.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Timeline } from '../threads/timeline.ts'
import type { TurnContext } from './context.ts'

/** “Commit each verified turn”. */
export function createAutoCommit(store: Store, timeline: Timeline, commits: Commits) {
  async function commit(runtime: ThreadRuntime, { place, changes, tools: { gate, signal } }: TurnContext) {
    if (store.edits.ofThread(runtime.id).length === 0) return
    // Earlier turns' files too, since the verdict is on all of them together.
    const own = (await commits.candidates(runtime.id)).filter((file) => file.own)
    const files = own.filter(({ heldBack }) => !heldBack)
    const left = own.flatMap(({ path, heldBack }) => (heldBack ? `${path} (${HELD_BACK[heldBack]})` : []))
    if (left.length > 0)
      timeline.notice(place, 'warning', `Not committed: ${listOf(left)}. To commit such a file, pick it under Commit.`)
    if (files.length === 0) return

    const paths = files.map(({ path }) => path)
    // The hooks may run what the agent wrote, so this is decided as the same command of the agent's would be.
    const command = `git commit -- ${quoteWords(paths)}`
    const { sandboxed } = await gate.command({ command, cwd: changes.projectRoot, escalate: false, reason: null })
    const asked = store.items.latestText(runtime.id, 'user_message')
    const message = draftMessage(asked, store.items.answerIn(place.turnId), paths)
    const order = { fileIds: files.map(({ id }) => id), message, sandboxed, signal }
    if (!sandboxed) changes.outside.add('ran git commit')
    const revision = await changes.during({ checks: false }, () => commits.commit(runtime, order))
    timeline.notice(place, 'info', `Committed ${listOf(paths)} as ${revision}.`)
  }

  /** Commits the thread's files, if the user wants that and this turn's checks have verified them. */
  async function commitIfVerified(runtime: ThreadRuntime, context: TurnContext): Promise<void> {
    const { place, changes, checks, tools } = context
    const { marked } = checks
    if (!marked || !settingsOf(store, runtime.thread).commit) return
    const tree = (await changes.trees())[changes.projectRoot]
    if (!tree || verdictOn({ ...verdictOf(marked), snapshot: marked.tree }, tree).verdict !== 'verified') return
    if (!checks.resume()) return
    await commit(runtime, context).catch((error: unknown) => {
      tools.signal.throwIfAborted()
      timeline.notice(place, 'warning', `The turn was not committed: ${messageOf(error)}`)
    })
  }

  return { commitIfVerified }
}

export type AutoCommit = ReturnType<typeof createAutoCommit>
