import { Pencil, Plus, Trash2 } from 'lucide-react'
import { useRef, useState } from 'react'
import type { Note } from '../../../shared/notes.ts'
import type { Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { useThread } from '../../state/threadState.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { NoteEditor } from './NoteEditor.tsx'
import './notes.css'

const scopes = {
  thread: { title: 'This thread', none: 'None yet. Add what this thread must not forget.' },
  project: { title: 'The whole project', none: 'None yet. Add what every thread here should know.' },
}

interface RowProps {
  note: Note
  onDelete: () => void
  onDone: () => void
}

function NoteRow({ note: { id, text }, onDelete, onDone }: RowProps) {
  const name = `note:${id}` as const
  const editing = useKept(name) !== null
  if (editing)
    return <NoteEditor name={name} onSave={(edited) => call('note/edit', { id, text: edited })} onDone={onDone} />
  return (
    <li className="note row">
      <p className="fill prose">{text}</p>
      <IconButton icon={Pencil} label="Edit" onClick={() => setKept(name, text)} />
      <IconButton icon={Trash2} label="Delete" onClick={onDelete} />
    </li>
  )
}

function Notes({ thread: { id: threadId }, scope }: { thread: Thread; scope: keyof typeof scopes }) {
  const notes = useThread(threadId, (state) => state.notes).filter(
    (note) => (note.threadId === null) === (scope === 'project'),
  )
  const fresh = `${scope}-note:${threadId}` as const
  const adding = useKept(fresh) !== null
  const [deleted, setDeleted] = useState<string | null>(null)
  const addButton = useRef<HTMLButtonElement>(null)
  const add = (text: string) => call('note/add', { threadId, scope, text })
  const refocus = () => addButton.current?.focus()

  async function remove({ id, text }: Note): Promise<void> {
    await call('note/remove', { id })
    setDeleted(text)
    refocus()
  }

  async function restore(text: string): Promise<void> {
    await add(text)
    setDeleted(null)
    refocus()
  }

  return (
    <section aria-label={scopes[scope].title}>
      <div className="row">
        <h2 className="fill">{scopes[scope].title}</h2>
        <Button ref={addButton} look="quiet" onClick={() => adding || setKept(fresh, '')}>
          <Plus />
          Add a note
        </Button>
      </div>
      <ul className="note-list">
        {notes.map((note) => (
          <NoteRow key={note.id} note={note} onDelete={() => attempt(remove(note))} onDone={refocus} />
        ))}
        {adding && <NoteEditor name={fresh} onSave={add} onDone={refocus} />}
      </ul>
      {deleted !== null && (
        <p className="row soft">
          <span className="fill clip">Deleted “{deleted}”</span>
          <Button look="quiet" onClick={() => attempt(restore(deleted))}>
            Put back
          </Button>
        </p>
      )}
      {notes.length === 0 && !adding && deleted === null && <p className="soft">{scopes[scope].none}</p>}
    </section>
  )
}

export function NotesTab({ thread }: { thread: Thread }) {
  return (
    <div className="notes stack">
      <Notes thread={thread} scope="thread" />
      <Notes thread={thread} scope="project" />
      <small className="soft">
        The model always has these, word for word, even after its history is compacted. Ask it to remember something,
        and it adds a note itself.
      </small>
    </div>
  )
}
