import { Refusal } from '../../shared/errors.ts'
import { ThreadId, type QueuedId } from '../../shared/ids.ts'
import { QueuedMessage } from '../../shared/threads.ts'
import { json, type Database } from './database.ts'

const Row = QueuedMessage.extend({ attachments: json(QueuedMessage.shape.attachments) })
const RowWithThread = Row.extend({ threadId: ThreadId })
const SELECT = 'SELECT id, thread_id AS threadId, moment AS "when", text, attachments FROM queue'

export function queueTable(db: Database) {
  return {
    of: (threadId: ThreadId): QueuedMessage[] => db.all(Row, `${SELECT} WHERE thread_id = ? ORDER BY rowid`, threadId),

    get(id: QueuedId): QueuedMessage & { threadId: ThreadId } {
      const message = db.first(RowWithThread, `${SELECT} WHERE id = ?`, id)
      if (!message) throw new Refusal('That message has already been sent or removed.')
      return message
    },

    save(threadId: ThreadId, { id, when, text, attachments }: QueuedMessage): void {
      const sql = `INSERT INTO queue VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
        SET moment = excluded.moment, text = excluded.text, attachments = excluded.attachments`
      db.run(sql, id, threadId, when, text, JSON.stringify(attachments))
    },

    remove: (id: QueuedId): void => void db.run('DELETE FROM queue WHERE id = ?', id),
  }
}
