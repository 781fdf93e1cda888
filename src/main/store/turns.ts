import * as z from 'zod'
import { type TurnId, ThreadId } from '../../shared/ids.ts'
import { Turn } from '../../shared/threads.ts'
import type { Database } from './database.ts'
import type { Feed } from './feed.ts'
import type { Instances } from './instances.ts'
import { table, found } from './table.ts'

/** With its thread, the instance that ran it, and the owner of the undo that took it back. */
const StoredTurn = Turn.extend({ threadId: ThreadId, instance: z.string(), undoneBy: z.string().nullable() })
export type StoredTurn = z.infer<typeof StoredTurn>

export function turnTable(db: Database, feed: Feed, instances: Instances) {
  const rows = table(db, 'turns', StoredTurn, { instance: 'owner' })
  const latest = (threadId: ThreadId, which: string) =>
    rows.first(`thread_id = ? AND ${which} ORDER BY rowid DESC`, threadId)

  return {
    /** Tells nobody, since a fork's copies are no news. */
    add(threadId: ThreadId, turn: Turn & Partial<StoredTurn>): void {
      rows.add({ ...turn, threadId, instance: instances.claim() })
    },

    save(threadId: ThreadId, turn: Turn): void {
      const { status, error, remedy, usage, endedAt, receipt, undo } = turn
      rows.update({ status, error, remedy, usage, endedAt, receipt, undo }, 'id = ?', turn.id)
      feed.thread(threadId, { type: 'turn/changed', turn })
    },

    /** Gives a turn to another thread, with its edits and snapshots but without its items and history. */
    move(id: TurnId, threadId: ThreadId): void {
      rows.update({ threadId }, 'id = ?', id)
      db.run('UPDATE keepers SET thread_id = ? WHERE id = ?', threadId, id)
    },

    setUndoneBy: (id: TurnId, undoneBy: string | null): void => rows.update({ undoneBy }, 'id = ?', id),

    find: (id: string) => rows.first('id = ?', id),
    get: (id: TurnId) => found(rows.first('id = ?', id), `There is no turn ${id}.`),
    all: (threadId: ThreadId) => rows.all('thread_id = ? ORDER BY rowid', threadId),

    /** The latest turn of a kind that gets a receipt. */
    latest: (threadId: ThreadId) => latest(threadId, "kind != 'compact'"),
    latestWork: (threadId: ThreadId) => latest(threadId, "kind = 'work'"),

    /** When the thread's work last landed, or 0. */
    landedAt: (threadId: ThreadId) => latest(threadId, "kind = 'landing' AND status = 'completed'")?.endedAt ?? 0,

    lastUndone(threadId: ThreadId) {
      const undoneAt = '(SELECT rowid FROM keepers WHERE id = undone_by)'
      return rows.first(`thread_id = ? AND undo = 'undone' ORDER BY ${undoneAt} DESC`, threadId)
    },

    /** Turns that have ended and still owe one. */
    withoutReceipt: (threadId: ThreadId) =>
      rows.all("thread_id = ? AND status != 'running' AND kind != 'compact' AND receipt = 'null'", threadId),

    /** The turns from `first` to `last`, or to the latest. Some may have no item. */
    between(threadId: ThreadId, first: TurnId | null, last: TurnId | null) {
      const where = `thread_id = ? AND rowid >= coalesce((SELECT rowid FROM turns WHERE id = ?), 0)
        AND rowid <= coalesce((SELECT rowid FROM turns WHERE id = ?), rowid) ORDER BY rowid`
      return rows.all(where, threadId, first, last)
    },

    /** Turns that are running, or that left a command running. */
    open: () =>
      rows.all(`id IN (SELECT id FROM turns WHERE status = 'running'
        UNION ALL SELECT turn_id FROM items WHERE status = 'in_progress')`),
  }
}
