import * as z from 'zod'
import { type Database } from './database.ts'

// Each generator yields after a step of some milliseconds, and leaves a sound database at every one.
// They know no format, since they also work on the backups of earlier ones.

const ROWS_PER_STEP = 20
const PAGES_PER_STEP = 100

const numberFrom = (db: Database, sql: string): number => db.column(z.int(), sql)[0] ?? 0

/** Deletes a thread with its rows in every table, at once. */
export function deleteThread(db: Database, id: string): void {
  // A table that names no thread belongs to one through its turns.
  const tables = `SELECT t.name, max(c.name = 'thread_id') AS isDirect FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
    WHERE t.type = 'table' AND c.name IN ('thread_id', 'turn_id') AND t.name != 'erasures'
    GROUP BY t.name ORDER BY isDirect, t.rowid DESC`
  db.transaction(() => {
    db.exec('PRAGMA defer_foreign_keys = ON')
    for (const { name, isDirect } of db.all(z.object({ name: z.string(), isDirect: z.int() }), tables)) {
      const isOwn = isDirect ? 'thread_id = ?' : 'turn_id IN (SELECT id FROM turns WHERE thread_id = ?)'
      db.run(`DELETE FROM ${name} WHERE ${isOwn}`, id)
    }
    db.run('DELETE FROM threads WHERE id = ?', id)
  })
}

export function* deleteInSteps(db: Database, id: string): Generator<void> {
  // Last first, since a row may refer to an earlier one.
  for (const [table, order] of Object.entries({ items: 'position DESC', history: 'step DESC, answers DESC' })) {
    const some = `SELECT rowid FROM ${table} WHERE thread_id = ? ORDER BY ${order} LIMIT ${ROWS_PER_STEP}`
    while (db.has(`DELETE FROM ${table} WHERE rowid IN (${some}) RETURNING 1`, id)) yield
  }
  deleteThread(db, id)
}

/** Removes what deleted rows leave in the search index, in free pages and in the write-ahead log. */
export function* scrub(db: Database): Generator<void> {
  if (db.has("SELECT 1 FROM sqlite_schema WHERE name = 'search'")) {
    const changes = () => numberFrom(db, 'SELECT total_changes()')
    // The index forgets only when it is merged whole. A negative size begins that, and one change means no work was left.
    for (let pages = -PAGES_PER_STEP; ; pages = PAGES_PER_STEP) {
      const before = changes()
      db.exec(`INSERT INTO search (search, rank) VALUES ('merge', ${pages})`)
      if (changes() - before < 2) break
      yield
    }
  }
  while (numberFrom(db, 'SELECT freelist_count FROM pragma_freelist_count, pragma_auto_vacuum WHERE auto_vacuum')) {
    db.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`)
    yield
  }
  db.emptyLog()
}
