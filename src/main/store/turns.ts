import * as z from 'zod'
import { Refusal } from '../../shared/errors.ts'
import { ThreadId, type TurnId } from '../../shared/ids.ts'
import { Usage } from '../../shared/models.ts'
import { Turn } from '../../shared/threads.ts'
import { json, type Database } from './database.ts'

const Row = Turn.extend({ usage: json(Usage), receipt: json(Turn.shape.receipt) })
const InstanceRow = Row.extend({ threadId: ThreadId, instance: z.string() })
const LocatedRow = Row.extend({ threadId: ThreadId, undoneBy: z.string().nullable() })
const SELECT =
  'SELECT *, owner AS instance, thread_id AS threadId, started_at AS startedAt, ended_at AS endedAt, undone_by AS undoneBy FROM turns'

export function turnTable(db: Database) {
  return {
    add(threadId: ThreadId, instance: string, turn: Turn): void {
      const { id, status, error, model, usage, startedAt, endedAt, kind, receipt, undo } = turn
      const sql = 'INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)'
      db.run(
        sql,
        id,
        threadId,
        instance,
        status,
        error,
        model,
        JSON.stringify(usage),
        startedAt,
        endedAt,
        kind,
        JSON.stringify(receipt),
        undo,
      )
    },

    save({ id, status, error, usage, endedAt, receipt, undo }: Turn): void {
      const sql = 'UPDATE turns SET status = ?, error = ?, usage = ?, ended_at = ?, receipt = ?, undo = ? WHERE id = ?'
      db.run(sql, status, error, JSON.stringify(usage), endedAt, JSON.stringify(receipt), undo, id)
    },

    find: (id: string): Turn | undefined => db.first(Row, `${SELECT} WHERE id = ?`, id),

    /** With its thread, and the owner of the undo that took it back. */
    get(id: TurnId) {
      const turn = db.first(LocatedRow, `${SELECT} WHERE id = ?`, id)
      if (!turn) throw new Refusal(`There is no turn ${id}.`)
      return turn
    },

    setUndoneBy: (id: TurnId, owner: string | null): void =>
      void db.run('UPDATE turns SET undone_by = ? WHERE id = ?', owner, id),

    lastUndone: (threadId: ThreadId): Turn | undefined =>
      db.first(
        Row,
        `${SELECT} WHERE thread_id = ? AND undo = 'undone' ORDER BY (SELECT rowid FROM keepers WHERE id = undone_by) DESC LIMIT 1`,
        threadId,
      ),

    latestWork: (threadId: ThreadId): Turn | undefined =>
      db.first(Row, `${SELECT} WHERE thread_id = ? AND kind = 'work' ORDER BY rowid DESC LIMIT 1`, threadId),

    /** The latest turn of a kind that gets a receipt. */
    latest: (threadId: ThreadId): Turn | undefined =>
      db.first(Row, `${SELECT} WHERE thread_id = ? AND kind != 'compact' ORDER BY rowid DESC LIMIT 1`, threadId),

    /** When the thread's work last came home, or 0. */
    landedAt: (threadId: ThreadId): number =>
      db.first(
        Row,
        `${SELECT} WHERE thread_id = ? AND kind = 'landing' AND status = 'completed' ORDER BY rowid DESC LIMIT 1`,
        threadId,
      )?.endedAt ?? 0,

    /** Turns that have ended and still owe one. */
    withoutReceipt: (threadId: ThreadId) =>
      db.all(
        InstanceRow,
        `${SELECT} WHERE thread_id = ? AND status != 'running' AND kind != 'compact' AND receipt = 'null'`,
        threadId,
      ),

    all: (threadId: ThreadId): Turn[] => db.all(Row, `${SELECT} WHERE thread_id = ? ORDER BY rowid`, threadId),

    /** The turns from `first` to `last`, or to the latest. Some may have no item. */
    between(threadId: ThreadId, first: TurnId | null, last: TurnId | null): Turn[] {
      const sql = `${SELECT} WHERE thread_id = ?
        AND rowid >= coalesce((SELECT rowid FROM turns WHERE id = ?), 0)
        AND rowid <= coalesce((SELECT rowid FROM turns WHERE id = ?), rowid) ORDER BY rowid`
      return db.all(Row, sql, threadId, first, last)
    },

    /** Turns that are running, or that left a command running. */
    open: () =>
      db.all(
        InstanceRow,
        `${SELECT} WHERE id IN (SELECT id FROM turns WHERE status = 'running'
          UNION ALL SELECT turn_id FROM items WHERE status = 'in_progress')`,
      ),
  }
}
