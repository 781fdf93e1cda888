import { Draft, type DraftKey } from '../../shared/drafts.ts'
import type { Database } from './database.ts'

/** The thread of whatever has this id. It is null for a project's note, and there is no row for what is gone. */
const THREAD_OF = `SELECT id AS threadId FROM threads WHERE id = (SELECT id FROM subject)
  UNION ALL SELECT thread_id FROM turns WHERE id = (SELECT id FROM subject)
  UNION ALL SELECT thread_id FROM items WHERE id = (SELECT id FROM subject)
  UNION ALL SELECT thread_id FROM notes WHERE id = (SELECT id FROM subject)
  UNION ALL SELECT NULL FROM subject WHERE id = 'app'`

/** What the user has typed and not yet used. A draft is deleted with its thread, and a late one for it is dropped. */
export function draftTable(db: Database) {
  return {
    all: (): Draft[] => db.all(Draft, 'SELECT key, text FROM drafts'),

    save(key: DraftKey, text: string | null): void {
      if (text === null) return void db.run('DELETE FROM drafts WHERE key = ?', key)
      const sql = `WITH subject (id) AS (VALUES (?))
        INSERT OR REPLACE INTO drafts SELECT ?, threadId, ? FROM (${THREAD_OF})`
      db.run(sql, key.slice(key.indexOf(':') + 1), key, text)
    },
  }
}
