import { Refusal } from '../../shared/errors.ts'
import { newId, type ProjectId, type ThreadId, NoteId } from '../../shared/ids.ts'
import { limits, formatSize } from '../../shared/limits.ts'
import { type NoteScope, Note } from '../../shared/notes.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Database } from './database.ts'
import type { Feed } from './feed.ts'
import { table, found } from './table.ts'

/** What the model is told word for word in every turn of a thread or a project. */
export function noteTable(db: Database, feed: Feed) {
  const rows = table(db, 'notes', Note)
  const get = (id: NoteId): Note => found(rows.first('id = ?', id), 'That note has been deleted.')
  const heldBy = (projectId: ProjectId, threadId: ThreadId | null): Note[] =>
    rows.all('project_id = ? AND thread_id IS ? ORDER BY rowid', projectId, threadId)
  // A project's note shows in all its threads, so each subscription reads its own.
  const publish = (projectId: ProjectId): void => db.afterCommit(() => feed.emit('notes', projectId))

  function save(note: Note): void {
    db.transaction(() => {
      const others = heldBy(note.projectId, note.threadId).filter(({ id }) => id !== note.id)
      if (Buffer.byteLength([...others, note].map(({ text }) => text).join('\n')) > limits.notes) {
        throw new Refusal(
          `The notes of a ${note.threadId ? 'thread' : 'project'} may hold ${formatSize(limits.notes)}. Shorten this one, or delete some under Notes.`,
        )
      }
      rows.put({ ...note, text: note.text.toWellFormed() })
      publish(note.projectId)
    })
  }

  return {
    get,
    save,

    /** Its own and its project's, oldest first. */
    of: ({ id, projectId }: Thread): Note[] =>
      rows.all('project_id = ? AND (thread_id IS NULL OR thread_id = ?) ORDER BY rowid', projectId, id),

    add({ id, projectId }: Thread, { scope, text }: { scope: NoteScope; text: string }): void {
      const threadId = scope === 'thread' ? id : null
      if (heldBy(projectId, threadId).some((note) => note.text === text)) return
      save({ id: newId(NoteId), projectId, threadId, text })
    },

    remove(id: NoteId): void {
      const { projectId } = get(id)
      rows.remove('id = ?', id)
      db.run('DELETE FROM drafts WHERE key = ?', `note:${id}`)
      publish(projectId)
    },

    copy(from: Thread, threadId: ThreadId): void {
      for (const note of heldBy(from.projectId, from.id)) rows.add({ ...note, id: newId(NoteId), threadId })
    },
  }
}
