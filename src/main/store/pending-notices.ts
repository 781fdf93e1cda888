import * as z from 'zod'
import type { ThreadId } from '../../shared/ids.ts'
import type { Database } from './database.ts'

/** What the model is to be told at its next step, such as an undo. */
export function pendingNoticeTable(db: Database) {
  const of = (threadId: ThreadId): string[] =>
    db
      .all(z.object({ text: z.string() }), 'SELECT text FROM news WHERE thread_id = ? ORDER BY rowid', threadId)
      .map(({ text }) => text)

  return {
    add: (threadId: ThreadId, text: string): void => void db.run('INSERT INTO news VALUES (?, ?)', threadId, text),

    take(threadId: ThreadId): string[] {
      const pendingNotices = of(threadId)
      if (pendingNotices.length > 0) db.run('DELETE FROM news WHERE thread_id = ?', threadId)
      return pendingNotices
    },
  }
}
