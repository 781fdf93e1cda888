import { messageOf, Refusal } from '../../shared/errors.ts'
import { quoteWords } from '../access/shell/words.ts'
import { settleEdits, unsettledEdits } from '../evidence/old-files.ts'
import { settingsOf } from '../evidence/plan.ts'
import { verdictOf, verdictOn } from '../evidence/verdict.ts'
import type { ToolContext } from '../tools/tool.ts'
import { draftMessage } from '../changes/diffs/draft.ts'
import { runOwnCommand } from './own-commands.ts'
import type { Services } from './services.ts'
import type { Place } from './timeline.ts'
import type { TurnChecks } from './turn-checks.ts'

/** As a command in the sandbox, because nobody is watching and the hooks may run what the agent wrote. */
async function commit({ store, lists, ledgers, sandbox }: Services, { threadId, turnId }: Place, context: ToolContext) {
  const root = context.changes.projectRoot
  // Earlier turns' files too, since the verdict is on all of them together.
  const own = new Set(unsettledEdits(store, threadId, root).flatMap(({ certain, path }) => (certain ? path : [])))
  if (own.size === 0) return
  const { files, problem } = await lists.uncommitted(ledgers.shadows.of(root), sandbox.environment)
  if (problem && files.length === 0) throw new Refusal(problem)
  const paths = files
    .flatMap(({ path, renamedFrom }) => (renamedFrom ? [renamedFrom, path] : [path]))
    .filter((path) => own.has(path))
  if (paths.length === 0) return
  const message = draftMessage(store.items.latestText(threadId, 'user_message'), store.items.answerIn(turnId), paths)
  const named = quoteWords(paths)
  const command = `git update-index --add --remove -- ${named} && git --literal-pathspecs commit --only -m ${quoteWords([message])} -- ${named}`
  if (!(await runOwnCommand(command, root, context))) throw new Refusal('git failed, as its output shows.')
  settleEdits(store, threadId, paths)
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
  await commit(services, place, context).catch((error: unknown) => {
    signal.throwIfAborted()
    timeline.add(place, { type: 'notice', level: 'warning', text: `The turn was not committed: ${messageOf(error)}` })
  })
}
