import { Pencil, Plus, Trash2 } from 'lucide-react'
import { useRef, useState } from 'react'
import type { DraftKey } from '../../../shared/drafts.ts'
import type { Note } from '../../../shared/notes.ts'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { useThread } from '../../state/threadState.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { Editor } from '../../ui/Editor.tsx'
import './context.css'

interface Props {
  /** Where its text is kept until it is saved. */
  name: DraftKey
  onSave: (text: string) => Promise<void>
  onDone: () => void
}

function NoteEditor({ name, onSave, onDone }: Props) {
  const text = useKept(name) ?? ''

  function close(): void {
    setKept(name, null)
    onDone()
  }

  const change = (typed: string) => setKept(name, typed)
  return (
    <Editor
      label="Note"
      value={text}
      ready={text.trim() !== ''}
      onChange={change}
      onSave={() => onSave(text)}
      onClose={close}
    />
  )
}

const scopes = {
  thread: { title: 'This thread', none: 'None yet. Add what this thread must not forget.' },
  project: { title: 'The whole project', none: 'None yet. Add what every thread here should know.' },
}

function NoteRow({ note: { id, text }, onDelete, onDone }: { note: Note; onDelete: () => void; onDone: () => void }) {
  const name = `note:${id}` as const
  const editing = useKept(name) !== null
  if (editing)
    return <NoteEditor name={name} onSave={(edited) => call('note/edit', { id, text: edited })} onDone={onDone} />
  return (
    <li className="note well row gap-0">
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

  function settle(lastDeleted: string | null): void {
    setDeleted(lastDeleted)
    refocus()
  }
  const remove = ({ id, text }: Note) => call('note/remove', { id }).then(() => settle(text))
  const restore = (text: string) => add(text).then(() => settle(null))

  return (
    <section className="grid" aria-label={scopes[scope].title}>
      <div className="row">
        <h2 className="fill">{scopes[scope].title}</h2>
        <Button ref={addButton} look="quiet" onClick={() => adding || setKept(fresh, '')}>
          <Plus />
          Add a note
        </Button>
      </div>
      <ul className="grid optional">
        {notes.map((note) => (
          <NoteRow key={note.id} note={note} onDelete={() => showFailure(remove(note))} onDone={refocus} />
        ))}
        {adding && <NoteEditor name={fresh} onSave={add} onDone={refocus} />}
      </ul>
      {deleted !== null && (
        <p className="row soft">
          <span className="fill clip">Deleted “{deleted}”</span>
          <Button look="quiet" onClick={() => showFailure(restore(deleted))}>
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
    <div className="notes stack scrolls">
      <Notes thread={thread} scope="thread" />
      <Notes thread={thread} scope="project" />
      <small className="soft">
        The model always has these, word for word, even after its history is compacted. Ask it to remember something,
        and it adds a note itself.
      </small>
    </div>
  )
}
