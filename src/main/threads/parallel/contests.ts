import { messageOf, Refusal } from '../../../shared/errors.ts'
import type { TestGroup, Verdict } from '../../../shared/evidence.ts'
import { ContestId, newId, type ThreadId } from '../../../shared/ids.ts'
import type { Params } from '../../../shared/methods.ts'
import type { Attempt, Thread } from '../../../shared/threads.ts'
import type { Store } from '../../store/store.ts'
import type { Archive } from '../archive.ts'
import type { Attachments } from '../attachments.ts'
import type { ThreadChanges } from '../changes.ts'
import type { Feed } from '../feed.ts'
import type { Notes } from '../notes.ts'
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

function ranked(attempts: Attempt[]): Attempt[] {
  return attempts.toSorted((a, b) => {
    const theirs = standing(b)
    return (
      standing(a)
        .map((score, index) => score - (theirs[index] ?? 0))
        .find(Boolean) ?? 0
    )
  })
}

interface ContestsNeeds {
  store: Store
  feed: Feed
  timeline: Timeline
  attachments: Attachments
  notes: Notes
  verdicts: Verdicts
  changes: ThreadChanges
  threads: Threads
  archive: Archive
}

/** Best of N: one task in several worktrees, ranked by what their checks show. */
export function createContests({
  store,
  feed,
  timeline,
  attachments,
  notes,
  verdicts,
  changes,
  threads,
  archive,
}: ContestsNeeds) {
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

  async function read(id: ContestId): Promise<Attempt[]> {
    return ranked(await Promise.all(store.threads.inContest(id).map((thread) => attemptOf(thread))))
  }

  async function begin({
    threadId,
    text,
    attachments: ids,
    start,
    models,
  }: Params<'contest/start'>): Promise<ContestId> {
    const first = store.threads.get(threadId)
    if (first.state !== 'new') throw new Refusal('Only a new thread can start a best of N.')
    const [model = null, ...others] = models.map((choice) => choice ?? first.model)
    await Promise.all([model, ...others].map((choice) => threads.checkModel({ ...first, model: choice })))
    if (store.threads.get(threadId).contestId) throw new Refusal('This thread has started a best of N already.')
    const contestId = newId(ContestId)
    const message = { kind: 'message', text, attachments: ids, worktree: start } as const

    feed.updateThread(threadId, { contestId, model })
    await threads.start(threadId, message).catch((error: unknown) => {
      feed.updateThread(threadId, { contestId: null, model: first.model })
      throw error
    })
    const { cwd, mode, title, checks, spendingLimit, planning } = first
    const enter = async (choice: Thread['model']): Promise<void> => {
      const details = { title, checks, spendingLimit, planning, contestId, model: choice }
      const { id } = threads.create(store.projects.get(first.projectId), cwd, mode, details)
      try {
        await attachments.copy(threadId, id)
        notes.copy(first, id)
        await threads.start(id, message)
      } catch (error) {
        threads.discard(id)
        timeline.warn(threadId, `One attempt could not start: ${messageOf(error)}`)
      }
    }
    // In order, so that their branches are numbered as they were chosen.
    for (const choice of others) await enter(choice)
    return contestId
  }

  async function keep(threadId: ThreadId): Promise<void> {
    const { contestId } = store.threads.get(threadId)
    if (!contestId) throw new Refusal('That thread is not an attempt of a best of N.')
    await archive.restore(threadId)
    for (const { id } of store.threads.inContest(contestId)) if (id !== threadId) await archive.putAway(id)
  }

  return { start: begin, read, keep }
}
