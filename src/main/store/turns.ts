import * as z from 'zod'
import { ThreadId, type TurnId } from '../../shared/ids.ts'
import { Usage } from '../../shared/models.ts'
import { Turn } from '../../shared/threads.ts'
import { json, type Database } from './database.ts'

const Row = Turn.extend({ usage: json(Usage) })
const OwnedRow = Row.extend({ threadId: ThreadId, owner: z.string() })
const SELECT = 'SELECT *, thread_id AS threadId, started_at AS startedAt, ended_at AS endedAt FROM turns'

export function turnTable(db: Database) {
  return {
    add(threadId: ThreadId, owner: string, { id, status, model, usage, startedAt }: Turn): void {
      const sql = 'INSERT INTO turns VALUES (?, ?, ?, ?, NULL, ?, ?, ?, NULL)'
      db.run(sql, id, threadId, owner, status, model, JSON.stringify(usage), startedAt)
    },

    save({ id, status, error, usage, endedAt }: Turn): void {
      const sql = 'UPDATE turns SET status = ?, error = ?, usage = ?, ended_at = ? WHERE id = ?'
      db.run(sql, status, error, JSON.stringify(usage), endedAt, id)
    },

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
        OwnedRow,
        `${SELECT} WHERE id IN (SELECT id FROM turns WHERE status = 'running'
          UNION SELECT turn_id FROM items WHERE status = 'in_progress')`,
      ),
  }
}
