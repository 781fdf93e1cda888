import { ArrowLeftRight, Pencil, X } from 'lucide-react'
import { type KeyboardEvent, useEffect, useRef } from 'react'
import type { QueuedMessage, Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { useThread } from '../threads/threadState.ts'
import { Button, IconButton } from '../ui/Button.tsx'
import { isComposing } from '../ui/keys.ts'
import { Problem } from '../ui/Problem.tsx'
import { attempt, useAction } from '../ui/problems.ts'
import { dropEdit, type Edit, setEdit, useEdits } from './edits.ts'
import { focusComposer } from './focus.ts'
import { checkSize } from './size.ts'

const SHOWN_CHARS = 300

const moments: Record<QueuedMessage['when'], { label: string; other: QueuedMessage['when']; title: string }> = {
  steer: { label: 'Next step', other: 'next', title: 'Joins the running turn. Click to wait for its end instead.' },
  next: { label: 'Next turn', other: 'steer', title: 'Waits for the turn’s end. Click to steer the turn instead.' },
}

function Editor({ edit, gone }: { edit: Edit; gone: boolean }) {
  const { id, threadId, when, text } = edit
  const { busy, problem, run } = useAction()
  const box = useRef<HTMLTextAreaElement>(null)
  const canSave = !busy && text.trim() !== ''

  useEffect(() => {
    box.current?.focus()
    box.current?.setSelectionRange(box.current.value.length, box.current.value.length)
  }, [])

  function close(): void {
    dropEdit(id)
    focusComposer()
  }

  function save(): void {
    run(async () => {
      checkSize(text)
      await (gone ? call('queue/add', { threadId, when, text }) : call('queue/edit', { id, when, text }))
      close()
    })
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return
    event.preventDefault()
    // Enter was meant to save. Whether to say it again is a new question.
    if (canSave && !gone) save()
  }

  return (
    <li className="queue-editor">
      <textarea
        ref={box}
        className="input"
        rows={3}
        aria-label="Waiting message"
        readOnly={busy}
        value={text}
        onChange={(event) => setEdit({ ...edit, text: event.target.value })}
        onKeyDown={onKeyDown}
      />
      <Problem message={problem} />
      <div className="row">
        <small className="fill warn">{gone && 'The original has already gone. Your edit is kept here.'}</small>
        <Button onClick={close}>{gone ? 'Discard' : 'Cancel'}</Button>
        <Button key={String(gone)} look="primary" disabled={!canSave} onClick={save}>
          {gone ? 'Send as a new message' : 'Save'}
        </Button>
      </div>
    </li>
  )
}

function Waiting({ thread, message }: { thread: Thread; message: QueuedMessage }) {
  const { id, when, text } = message
  const { label, other, title } = moments[when]
  return (
    <li className="queue-message row">
      <button
        type="button"
        className={when === 'steer' ? 'chip accent' : 'chip'}
        title={title}
        onClick={() => attempt(call('queue/edit', { id, when: other, text }))}
      >
        {label}
        <ArrowLeftRight />
      </button>
      <span className="fill clip">{text.slice(0, SHOWN_CHARS)}</span>
      {thread.state !== 'running' && <Button onClick={() => attempt(call('queue/send', { id }))}>Send now</Button>}
      <IconButton icon={Pencil} label="Edit" onClick={() => setEdit({ ...message, threadId: thread.id })} />
      <IconButton icon={X} label="Remove" onClick={() => attempt(call('queue/remove', { id }))} />
    </li>
  )
}

export function Queue({ thread }: { thread: Thread }) {
  const queue = useThread(thread.id, (state) => state.queue)
  const loaded = useThread(thread.id, ({ turns }) => turns.length > 0)
  const edits = useEdits((state) => state.edits).filter(({ threadId }) => threadId === thread.id)
  const orphans = edits.filter((edit) => !queue.some(({ id }) => id === edit.id))
  const messages = [...orphans, ...queue]
  if (!loaded || messages.length === 0) return null
  return (
    <ul className="queue card" aria-label="Waiting messages">
      {messages.map((message) => {
        const edit = edits.find(({ id }) => id === message.id)
        return edit ? (
          <Editor key={message.id} edit={edit} gone={orphans.includes(edit)} />
        ) : (
          <Waiting key={message.id} thread={thread} message={message} />
        )
      })}
    </ul>
  )
}
