import { Refusal } from '../../shared/errors.ts'
import { newId, NoteId, type ThreadId } from '../../shared/ids.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Note, NoteScope } from '../../shared/notes.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Records } from './records.ts'

export function saveNote({ store, feed }: Records, note: Note): void {
  store.transaction(() => {
    const others = store.notes
      .of({ id: note.threadId, projectId: note.projectId })
      .filter(({ id, threadId }) => threadId === note.threadId && id !== note.id)
    if (Buffer.byteLength([...others, note].map(({ text }) => text).join('\n')) > limits.notes) {
      throw new Refusal(
        `The notes of a ${note.threadId ? 'thread' : 'project'} may hold ${formatSize(limits.notes)}. Shorten this one, or delete some under Notes.`,
      )
    }
    store.notes.save({ ...note, text: note.text.toWellFormed() })
    feed.notes(note.projectId)
  })
}

export function addNote(records: Records, thread: Thread, { scope, text }: { scope: NoteScope; text: string }): void {
  const threadId = scope === 'thread' ? thread.id : null
  if (records.store.notes.of(thread).some((note) => note.threadId === threadId && note.text === text)) return
  saveNote(records, { id: newId(NoteId), projectId: thread.projectId, threadId, text })
}

export function removeNote({ store, feed }: Records, id: NoteId): void {
  const { projectId } = store.notes.get(id)
  store.notes.remove(id)
  store.drafts.save(`note:${id}`, null)
  feed.notes(projectId)
}

export function copyNotes({ store }: Records, from: Thread, threadId: ThreadId): void {
  for (const note of store.notes.of(from)) if (note.threadId) store.notes.save({ ...note, id: newId(NoteId), threadId })
}
