import { Refusal } from '../../shared/errors.ts'
import { newId, NoteId, type ThreadId } from '../../shared/ids.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import type { Note, NoteScope } from '../../shared/notes.ts'
import type { Thread } from '../../shared/threads.ts'
import type { Store } from '../store/store.ts'
import type { Feed } from './feed.ts'

/** What the model is told word for word in every turn of a thread or a project. */
export function createNotes(store: Store, feed: Feed) {
  function save(note: Note): void {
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

  function add(thread: Thread, { scope, text }: { scope: NoteScope; text: string }): void {
    const threadId = scope === 'thread' ? thread.id : null
    if (store.notes.of(thread).some((note) => note.threadId === threadId && note.text === text)) return
    save({ id: newId(NoteId), projectId: thread.projectId, threadId, text })
  }

  function remove(id: NoteId): void {
    const { projectId } = store.notes.get(id)
    store.notes.remove(id)
    store.drafts.save(`note:${id}`, null)
    feed.notes(projectId)
  }

  function copy(from: Thread, threadId: ThreadId): void {
    for (const note of store.notes.of(from))
      if (note.threadId) store.notes.save({ ...note, id: newId(NoteId), threadId })
  }

  return { save, add, remove, copy }
}

export type Notes = ReturnType<typeof createNotes>
