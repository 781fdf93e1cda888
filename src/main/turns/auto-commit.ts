import { HELD_BACK } from '../../shared/commit.ts'
import { messageOf, Refusal } from '../../shared/errors.ts'
import { listOf } from '../../shared/wording.ts'
import { draftMessage } from '../changes/diffs/draft.ts'
import { settingsOf } from '../evidence/plan.ts'
import { verdictOf, verdictOn } from '../evidence/verdict.ts'
import { quoteWords } from '../shell/words.ts'
import { commitFor } from '../threads/commits/confined-commit.ts'
import { whoseFiles } from '../threads/commits/own-files.ts'
import type { ThreadRuntime } from '../threads/runtime.ts'
import type { Services } from '../threads/services.ts'
import type { Place } from '../threads/timeline.ts'
import type { ToolContext } from '../tools/tool.ts'
import type { TurnChecks } from './checks.ts'

async function commit(
  services: Services,
  runtime: ThreadRuntime,
  place: Place,
  { gate, changes, signal }: ToolContext,
) {
  const { store, lists, trackers, sandbox, timeline } = services
  const root = changes.projectRoot
  if (store.edits.ofThread(place.threadId).length === 0) return
  const listed = await lists.uncommitted(trackers.snapshotRepositories.of(root), sandbox.environment)
  if (listed.problem && listed.files.length === 0) throw new Refusal(listed.problem)
  // Earlier turns' files too, since the verdict is on all of them together.
  const own = (await whoseFiles(services, place.threadId, listed.files)).filter((file) => file.own)
  const files = own.filter(({ heldBack }) => !heldBack)
  const left = own.flatMap(({ path, heldBack }) => (heldBack ? `${path} (${HELD_BACK[heldBack]})` : []))
  if (left.length > 0) {
    const text = `Not committed: ${listOf(left)}. To commit such a file, pick it under Commit.`
    timeline.add(place, { type: 'notice', level: 'warning', text })
  }
  if (files.length === 0) return

  const paths = files.map(({ path }) => path)
  // The hooks may run what the agent wrote, so this is decided as the same command of the agent's would be.
  const command = `git commit -- ${quoteWords(paths)}`
  const { sandboxed } = await gate.command({ command, cwd: root, escalate: false, reason: null })
  const asked = store.items.latestText(place.threadId, 'user_message')
  const message = draftMessage(asked, store.items.answerIn(place.turnId), paths)
  const order = { fileIds: files.map(({ id }) => id), message, sandboxed, signal }
  if (!sandboxed) changes.outside.add('ran git commit')
  const revision = await changes.during({ checks: false }, () => commitFor(services, runtime, order))
  timeline.add(place, { type: 'notice', level: 'info', text: `Committed ${listOf(paths)} as ${revision}.` })
}

/** Commits the thread's files, if the user wants that and this turn's checks have verified them. */
export async function commitIfVerified(services: Services, place: Place, checks: TurnChecks, context: ToolContext) {
  const { store, timeline } = services
  const { marked } = checks
  if (!marked || !settingsOf(store, store.threads.get(place.threadId)).commit) return
  const { changes, signal } = context
  const tree = (await changes.trees())[changes.projectRoot]
  if (!tree || verdictOn({ ...verdictOf(marked), snapshot: marked.tree }, tree).verdict !== 'verified') return
  if (!checks.resume()) return
  await commit(services, checks.runtime, place, context).catch((error: unknown) => {
    signal.throwIfAborted()
    timeline.add(place, { type: 'notice', level: 'warning', text: `The turn was not committed: ${messageOf(error)}` })
  })
}
