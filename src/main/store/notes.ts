import { Refusal } from '../../shared/errors.ts'
import type { NoteId } from '../../shared/ids.ts'
import { Note } from '../../shared/notes.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Database } from './database.ts'

const SELECT = 'SELECT *, project_id AS projectId, thread_id AS threadId FROM notes'

export function noteTable(db: Database) {
  return {
    /** Its own and its project's, oldest first. */
    of: ({ id, projectId }: Pick<Thread, 'projectId'> & { id: Note['threadId'] }): Note[] =>
      db.all(
        Note,
        `${SELECT} WHERE project_id = ? AND (thread_id IS NULL OR thread_id = ?) ORDER BY rowid`,
        projectId,
        id,
      ),

    get(id: NoteId): Note {
      const note = db.first(Note, `${SELECT} WHERE id = ?`, id)
      if (!note) throw new Refusal('That note has been deleted.')
      return note
    },

    save({ id, projectId, threadId, text }: Note): void {
      const sql = 'INSERT INTO notes VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET text = excluded.text'
      db.run(sql, id, projectId, threadId, text)
    },

    remove: (id: NoteId): void => void db.run('DELETE FROM notes WHERE id = ?', id),
  }
}
