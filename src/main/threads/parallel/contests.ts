import { messageOf, Refusal } from '../../../shared/errors.ts'
import type { Verdict, TestGroup } from '../../../shared/evidence.ts'
import { newId, ContestId } from '../../../shared/ids.ts'
import type { Handlers } from '../../../shared/methods.ts'
import type { Attempt, Thread } from '../../../shared/threads.ts'
import type { WarrantHome } from '../../config/warrant-home.ts'
import type { Store } from '../../store/store.ts'
import type { Archive } from '../archive.ts'
import { attachmentsOf } from '../attachments.ts'
import type { ThreadChanges } from '../changes.ts'
import type { Threads } from '../threads.ts'
import type { Timeline } from '../timeline.ts'
import { presentReceipt, type Verdicts } from '../verdicts.ts'

const BEST_FIRST: (Verdict | undefined)[] = ['verified', 'stale', 'unverified', 'failing', 'unchanged', undefined]

/** Lower is better, and the first difference decides. Nothing that a model said counts. */
function standing({ thread, receipt, files, added, removed }: Attempt): number[] {
  const has = (wanted: TestGroup): boolean => receipt?.proof?.groups.some(({ group }) => group === wanted) ?? false
  const verdict = thread.state === 'running' ? undefined : thread.receipt?.verdict
  return [
    // Checks that passed all along would otherwise put the attempt that did nothing first.
    BEST_FIRST.indexOf(verdict && files === 0 ? 'unchanged' : verdict),
    Number(has('weakened')),
    Number(thread.state !== 'completed'),
    Number(!has('failWithoutChange')),
    added + removed,
    thread.usage.dollars,
  ]
}

function byStanding(a: Attempt, b: Attempt): number {
  const theirs = standing(b)
  const differences = standing(a).map((score, index) => score - (theirs[index] ?? 0))
  return differences.find(Boolean) ?? 0
}

/** Best of N: one task in several worktrees, ranked by what their checks show. */
export function contestHandlers(
  store: Store,
  warrantHome: WarrantHome,
  timeline: Timeline,
  verdicts: Verdicts,
  changes: ThreadChanges,
  threads: Threads,
  archive: Archive,
  checkModel: (thread: Thread) => Promise<unknown>,
) {
  async function attemptOf(attempt: Thread): Promise<Attempt> {
    // The user can undo, revert or edit an attempt's files after its last turn.
    if (attempt.state !== 'running') await verdicts.refresh(attempt)
    const thread = store.threads.get(attempt.id)
    const turns = store.turns.all(thread.id).filter(({ kind }) => kind === 'work' || kind === 'checks')
    const { files, total } = await changes.list(thread.id, { kind: 'thread' })
    return {
      thread,
      model: turns.findLast(({ model }) => model)?.model ?? thread.model?.model ?? '',
      receipt: thread.state === 'running' ? null : presentReceipt(store, thread),
      files: total,
      added: files.reduce((sum, { added }) => sum + added, 0),
      removed: files.reduce((sum, { removed }) => sum + removed, 0),
      durationMs: turns.reduce((sum, { startedAt, endedAt }) => sum + (endedAt ?? Date.now()) - startedAt, 0),
      answer: store.items.latestText(thread.id, 'agent_message'),
    }
  }

  return {
    async 'contest/start'({ threadId, text, attachments, start, models }) {
      const first = store.threads.get(threadId)
      if (first.state !== 'new') throw new Refusal('Only a new thread can start a best of N.')
      const [model = null, ...others] = models.map((choice) => choice ?? first.model)
      await Promise.all([model, ...others].map((choice) => checkModel({ ...first, model: choice })))
      if (store.threads.get(threadId).contestId) throw new Refusal('This thread has started a best of N already.')
      const contestId = newId(ContestId)
      const message = { kind: 'message', text, attachments, worktree: start } as const

      store.threads.update(threadId, { contestId, model })
      await threads.start(threadId, message).catch((error: unknown) => {
        store.threads.update(threadId, { contestId: null, model: first.model })
        throw error
      })
      const { projectId, cwd, mode, title, checks, spendingLimit, planning } = first
      // In order, so that their branches are numbered as they were chosen.
      for (const choice of others) {
        const details = { cwd, mode, title, checks, spendingLimit, planning, contestId, model: choice }
        const { id } = store.threads.create(projectId, details)
        try {
          await attachmentsOf(warrantHome, threadId).copyTo(id)
          store.notes.copy(first, id)
          await threads.start(id, message)
        } catch (error) {
          store.threads.discard(id)
          timeline.warn(threadId, `One attempt could not start: ${messageOf(error)}`)
        }
      }
      return contestId
    },

    'contest/read': async ({ contestId }) =>
      (await Promise.all(store.threads.inContest(contestId).map(attemptOf))).toSorted(byStanding),

    async 'contest/keep'({ threadId }) {
      const { contestId } = store.threads.get(threadId)
      if (!contestId) throw new Refusal('That thread is not an attempt of a best of N.')
      await archive.restore(threadId)
      for (const { id } of store.threads.inContest(contestId)) if (id !== threadId) await archive.putAway(id)
    },
  } satisfies Partial<Handlers>
}
