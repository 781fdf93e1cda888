import { messageOf, Refusal } from '../../shared/errors.ts'
import { decidingReceipt, type Receipt, type Verdict } from '../../shared/evidence.ts'
import { ContestId, newId, type ThreadId } from '../../shared/ids.ts'
import type { Params } from '../../shared/methods.ts'
import type { ChangeList } from '../../shared/review.ts'
import type { Attempt, Thread } from '../../shared/threads.ts'
import { listChanges } from '../review/changes.ts'
import { filesNow } from '../threads/folder.ts'
import { copyNotes } from '../threads/notes.ts'
import type { Services } from '../threads/services.ts'
import type { Threads } from '../threads/threads.ts'
import { definesChecks } from '../workspace/checks/paths.ts'
import type { Archive } from './archive.ts'

const BEST_FIRST: (Verdict | undefined)[] = ['verified', 'stale', 'unverified', 'failing', 'unchanged', undefined]

/** Lower is better, and the first difference decides. Nothing that a model said counts. */
function standing({ thread, receipt, added, removed }: Attempt): number[] {
  const noted = (kind: string): number => Number(receipt?.notes.some((note) => note.kind === kind) ?? false)
  return [
    BEST_FIRST.indexOf(receipt?.verdict),
    Number(thread.state !== 'completed'),
    noted('definitions'),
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

/** The user can undo, revert or edit an attempt's files after its last turn. */
async function isStillVerified(services: Services, thread: Thread): Promise<boolean> {
  const now = await filesNow(services, thread)
  const turns = services.store.turns.all(thread.id)
  return !now || turns.some(({ receipt }) => receipt?.verdict === 'verified' && receipt.snapshot === now)
}

/** A receipt speaks of one turn, and an attempt is judged by all of its changes as they are now. */
async function evidenceOf(
  services: Services,
  thread: Thread,
  receipts: Receipt[],
  { files, total, problem }: ChangeList,
): Promise<Receipt | null> {
  const last = decidingReceipt(receipts)
  if (!last) return null
  const warning =
    files.some(({ path }) => definesChecks(path)) &&
    receipts.flatMap(({ notes }) => notes).findLast(({ kind }) => kind === 'definitions')
  const receipt = { ...last, notes: [...new Set([...last.notes, ...(warning ? [warning] : [])])] }
  // Checks that passed all along would otherwise put the attempt that did nothing first.
  if (total === 0 && !problem && last.verdict !== 'failing')
    return { ...receipt, verdict: 'unchanged', reason: 'The attempt left no file changed.' }
  if (last.verdict === 'verified' && !(await isStillVerified(services, thread)))
    return { ...receipt, verdict: 'stale', reason: 'The files changed after the last check.' }
  return receipt
}

async function attemptOf(services: Services, thread: Thread): Promise<Attempt> {
  const { store } = services
  const turns = store.turns.all(thread.id).filter(({ kind }) => kind === 'work' || kind === 'checks')
  const changes = await listChanges(services, thread.id, { kind: 'thread' })
  const { files, total } = changes
  const receipts = thread.state === 'running' ? [] : turns.flatMap(({ receipt }) => receipt ?? [])
  return {
    thread,
    model: turns.findLast(({ model }) => model)?.model ?? thread.model?.model ?? '',
    receipt: await evidenceOf(services, thread, receipts, changes),
    files: total,
    added: files.reduce((sum, { added }) => sum + added, 0),
    removed: files.reduce((sum, { removed }) => sum + removed, 0),
    durationMs: turns.reduce((sum, { startedAt, endedAt }) => sum + (endedAt ?? Date.now()) - startedAt, 0),
    answer: store.items.latestText(thread.id, 'agent_message'),
  }
}

export async function readContest(services: Services, id: ContestId): Promise<Attempt[]> {
  return ranked(await Promise.all(services.store.threads.inContest(id).map((thread) => attemptOf(services, thread))))
}

export async function startContest(
  services: Services,
  threads: Threads,
  { threadId, text, attachments, start, models }: Params<'contest/start'>,
): Promise<ContestId> {
  const { store, feed, timeline } = services
  const first = store.threads.get(threadId)
  if (first.state !== 'new') throw new Refusal('Only a new thread can start a best of N.')
  const [model = null, ...others] = models.map((choice) => choice ?? first.model)
  await Promise.all([model, ...others].map((choice) => threads.checkModel({ ...first, model: choice })))
  if (store.threads.get(threadId).contestId) throw new Refusal('This thread has started a best of N already.')
  const contestId = newId(ContestId)
  const message = { kind: 'message', text, attachments, worktree: start } as const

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
      await services.attachments.copy(threadId, id)
      copyNotes(services, first, id)
      await threads.start(id, message)
    } catch (error) {
      threads.discard(id)
      const turn = store.turns.latest(threadId)
      const warning = `One attempt could not start: ${messageOf(error)}`
      if (turn) timeline.add({ threadId, turnId: turn.id }, { type: 'notice', level: 'warning', text: warning })
    }
  }
  // In order, so that their branches are numbered as they were chosen.
  for (const choice of others) await enter(choice)
  return contestId
}

export async function keepAttempt({ store }: Services, archive: Archive, threadId: ThreadId): Promise<void> {
  const { contestId } = store.threads.get(threadId)
  if (!contestId) throw new Refusal('That thread is not an attempt of a best of N.')
  await archive.restore(threadId)
  for (const { id } of store.threads.inContest(contestId)) if (id !== threadId) await archive.putAway(id)
}
