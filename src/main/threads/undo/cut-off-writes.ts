import { existsSync } from 'node:fs'
import * as z from 'zod'
import type { ThreadId } from '../../../shared/ids.ts'
import { listOf } from '../../../shared/wording.ts'
import type { Decider } from '../../journal/journals.ts'
import type { About, Log } from '../../journal/log.ts'
import { describeLeft, filesOf, finish, takeBack, WHEN_THERE_IS_ROOM } from '../../journal/settle.ts'
import type { Store } from '../../store/store.ts'
import { asRefusal } from '../../system/real-path.ts'
import type { Receipts } from '../receipts.ts'
import type { Recovery } from '../recovery.ts'
import type { Timeline } from '../timeline.ts'

const NAMES: Record<About['kind'], string> = {
  patch: 'A patch',
  merge: 'The merge of an agent’s work',
  undo: 'An undo',
  rewind: 'An undo',
  redo: 'A redo',
  revert: 'A revert',
  restore: 'Putting back a revert',
  landing: 'Bringing the work home',
  'catch-up': 'Merging newer changes into the worktree',
}

/** How far back the thread is searched for a notice that was given already. */
const RECENT_ITEMS = 200

/** A reversal is decided by storing its edits, and its reference is their owner. */
const reversals = (store: Store): Decider => ({
  happened: async (reference) => store.edits.ofOwner(z.string().parse(reference)).length > 0,
  finish: async () => {},
})

/** Finishes a write that was cut off or takes it back, and brings its thread into line with the files. */
export async function settleWrite(
  store: Store,
  timeline: Timeline,
  recovery: Recovery,
  receipts: Receipts,
  landings: Decider,
  log: Log,
) {
  const { kind, threadId, turnId } = log.about
  const thread = store.threads.find(threadId)
  // The folder may be on a drive that is not there now.
  if (thread && !existsSync(store.projects.get(thread.projectId).path)) return { settled: false, said: null }
  recovery.beforeReading()
  // A turn that could not record its write either says so on its receipt, or gets none.
  const own = log.isDone && !log.decision && turnId ? store.turns.find(turnId) : undefined
  if (own?.status === 'running' || own?.receipt) return { settled: own.status !== 'running', said: null }

  const decider = ['merge', 'landing', 'catch-up'].includes(kind) ? landings : reversals(store)
  const { decision } = log
  const said = [NAMES[kind]]
  let settled = true
  if (log.isDone || (decision && (await decider.happened(decision.note)))) {
    const stale = await finish(log)
    if (decision && thread) await decider.finish(decision.note)
    said.push('was cut off just before its end, and is now complete. All of its files were written.')
    if (stale.length > 0) said.push(`${listOf(stale)} is out of date, because its lock was removed. Run git reset.`)
  } else {
    try {
      said.push('was cut off, and has been taken back.', describeLeft(await takeBack(log)) || 'None of it remains.')
    } catch (error) {
      settled = false
      said.push(asRefusal(error, 'was cut off, and part of it cannot be taken back yet').message)
      said.push(WHEN_THERE_IS_ROOM)
    }
  }
  const text = said.join(' ')
  if (!thread) return { settled, said: text }

  tell(store, timeline, threadId, text)
  const turn = store.turns.withoutReceipt(threadId).find(({ id }) => id === turnId)
  if (turn && settled) await receipts.recover(threadId, turn, await filesOf(log))
  return { settled, said: text }
}

/** Only once, however often the write comes up. */
function tell(store: Store, timeline: Timeline, threadId: ThreadId, text: string): void {
  const turn = store.turns.latest(threadId)
  const recent = store.items.before(threadId, Number.MAX_SAFE_INTEGER, RECENT_ITEMS)
  if (!turn || recent.some(({ turnId, body }) => turnId === turn.id && body.type === 'notice' && body.text === text))
    return
  store.transaction(() => {
    timeline.warn(threadId, text)
    store.pendingNotices.add(threadId, text)
    store.feed.thread(threadId, { type: 'changes/outdated' })
  })
}
