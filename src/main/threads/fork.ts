import { cpSync, existsSync } from 'node:fs'
import { Refusal } from '../../shared/errors.ts'
import { ItemId, newId, ThreadId, TurnId } from '../../shared/ids.ts'
import type { Params } from '../../shared/methods.ts'
import { NO_USAGE } from '../../shared/models.ts'
import type { Thread, Turn } from '../../shared/threads.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Journals } from '../journal/journals.ts'
import type { Store } from '../store/store.ts'
import { discardWorktree } from '../worktrees/archive.ts'
import type { Attachments } from './attachments.ts'
import type { Feed } from './feed.ts'
import { type Rewind, takeOverWork } from './fork-work.ts'
import type { Notes } from './notes.ts'
import { checkMessage, type Queue } from './queue.ts'
import type { Receipts } from './receipts.ts'
import type { Threads } from './threads.ts'
import { UNTITLED } from './titles.ts'
import type { Undo } from './undo/undo.ts'
import type { Verdicts } from './verdicts.ts'
import type { Worktrees } from './worktrees/worktrees.ts'

const FILES_DIFFER = 'This thread was forked. The files may not be as you left them: look before you edit.'

interface ForksNeeds {
  store: Store
  feed: Feed
  warrantHome: WarrantHome
  attachments: Attachments
  notes: Notes
  queue: Queue
  verdicts: Verdicts
  receipts: Receipts
  trackers: ChangeTrackers
  journals: Journals
  worktrees: Worktrees
  threads: Threads
  undo: Undo
}

/** Goes on from an earlier turn in a copy of the thread, and leaves the original as it is. */
export function createForks({
  store,
  feed,
  warrantHome,
  attachments,
  notes,
  queue,
  verdicts,
  receipts,
  trackers,
  journals,
  worktrees,
  threads,
  undo,
}: ForksNeeds) {
  /** A new thread with a copy of the kept turns, their items and the model's history. They can be undone only in the original. */
  async function copyThread(
    original: Thread,
    kept: Turn[],
    filesDiffer: boolean,
    rewind: Rewind | null,
  ): Promise<Thread> {
    const id = newId(ThreadId)
    if (existsSync(warrantHome.images(original.id)))
      cpSync(warrantHome.images(original.id), warrantHome.images(id), { recursive: true })
    const attached = await attachments.copy(original.id, id)
    // Two threads in one worktree could not be archived or brought home apart.
    const place = original.worktree && (await worktrees.create({ ...original, id }, original.title, original.worktree))
    const state = kept.at(-1)?.status ?? 'new'
    const limit = original.spendingLimit && { ...original.spendingLimit, from: 0 }
    const thread: Thread = {
      ...original,
      id,
      state,
      progress: null,
      receipt: null,
      context: null,
      usage: NO_USAGE,
      spendingLimit: limit,
      updatedAt: Date.now(),
      contestId: null,
      parent: original.parent && { ...original.parent, number: store.threads.nextChild(original.parent.id) },
      waiting: false,
      checking: false,
      unread: false,
      pinned: false,
      archived: false,
      ...(kept.length === 0 && { title: UNTITLED }),
      ...place,
    }

    const storeWork = await takeOverWork(
      { store, warrantHome, trackers, journals, receipts },
      original,
      thread,
      rewind,
    ).catch(async (error: unknown) => {
      if (place) await discardWorktree(worktrees.checkoutOf(thread), place.worktree)
      throw error
    })
    const turnIds = new Map(kept.map((turn) => [turn.id, newId(TurnId)]))
    const items = store.items.all(original.id)
    const itemIds = new Map(items.map((item) => [item.id, newId(ItemId)]))
    const seqs = new Map<number | null, number>()

    store.transaction(() => {
      store.threads.add(thread)
      notes.copy(original, id)
      storeWork()
      for (const turn of kept) {
        const checks =
          turn.receipt?.checks.map((check) => ({
            ...check,
            itemId: (check.itemId && itemIds.get(check.itemId)) ?? null,
          })) ?? []
        const copy: Turn = {
          ...turn,
          id: turnIds.get(turn.id) ?? turn.id,
          receipt: turn.receipt && { ...turn.receipt, checks },
          undo: turn.undo === 'none' ? 'none' : 'inherited',
        }
        store.turns.add(id, store.instances.claim(), copy)
        store.turns.setUndoneBy(copy.id, store.turns.get(turn.id).undoneBy)
        verdicts.record(id, copy)
      }
      for (const { seq, ...row } of store.history.all(original.id)) {
        const turnId = turnIds.get(row.turnId)
        if (turnId) seqs.set(seq, store.history.append(id, { ...row, turnId, answers: seqs.get(row.answers) ?? null }))
      }
      for (const step of store.steps.all(original.id)) {
        const turnId = turnIds.get(step.turnId)
        if (turnId) store.steps.save(id, { ...step, turnId })
      }
      for (const item of items) {
        const turnId = turnIds.get(item.turnId)
        const status = item.status === 'in_progress' ? 'interrupted' : item.status
        if (turnId) store.items.add(id, { id: itemIds.get(item.id) ?? item.id, turnId, status, body: item.body }, null)
      }
      if (filesDiffer && kept.length > 0) store.pendingNotices.add(id, FILES_DIFFER)
      if (attached && kept.length > 0)
        store.pendingNotices.add(id, `Earlier attachments are now in ${warrantHome.attachments(id)}.`)
      feed.app({ type: 'thread/changed', thread: store.threads.get(id) })
    })
    await verdicts.refresh(thread)
    return thread
  }

  async function fork({ turnId, at, rewind, text }: Params<'thread/fork'>): Promise<Thread> {
    if (text !== null) checkMessage(text)
    const { threadId } = store.turns.get(turnId)
    const turns = store.turns.all(threadId)
    const count = turns.findIndex(({ id }) => id === turnId) + Number(at === 'after')
    const [kept, dropped] = [turns.slice(0, count), turns.slice(count)]
    if (kept.some(({ status }) => status === 'running'))
      throw new Refusal('That turn has not ended yet. Wait for it, or stop it.')
    const back = rewind && dropped[0] ? { turnId: dropped[0].id, choice: rewind } : null
    // Only in the project's folder do both threads share the files.
    const inCopy = store.threads.get(threadId).worktree ? back : null
    if (back && !inCopy) await undo.apply({ action: 'rewind', turnId: back.turnId }, back.choice)

    const rewound = new Set(dropped.map(({ id }) => store.turns.get(id).undoneBy))
    const filesDiffer =
      (!rewind && dropped.some((turn) => turn.undo !== 'none' && turn.undo !== 'undone')) ||
      store.edits
        .ofThread(threadId)
        .some((edit) => edit.owner !== edit.turnId && edit.owner !== threadId && !rewound.has(edit.owner))
    const copy = await copyThread(store.threads.get(threadId), kept, filesDiffer, inCopy)
    // The fork is made by now, so a message that cannot start waits in its queue.
    const attachments = (at === 'before' && store.items.firstMessageIn(turnId)?.attachments) || []
    if (text !== null) {
      await threads
        .start(copy.id, { kind: 'message', text, attachments: attachments.map(({ id }) => id) })
        .catch(() => queue.add(copy.id, 'next', { text, attachments }))
    }
    return store.threads.get(copy.id)
  }

  return { fork }
}
