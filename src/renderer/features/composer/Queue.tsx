import { ArrowLeftRight, Pencil, X } from 'lucide-react'
import { useState } from 'react'
import type { QueuedMessage, Thread } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { checkSize } from '../../connection/messageSize.ts'
import { attempt, useAction } from '../../connection/problems.ts'
import { focusComposer } from '../../state/composerFocus.ts'
import { useThread } from '../../state/threadState.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { EditBox } from '../../ui/EditBox.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { Attachments } from './Attachments.tsx'
import { changeDraft, draftOf } from './drafts.ts'
import { dropEdit, type Edit, setEdit, useEdits } from './edits.ts'
import { changeMode } from './ModeChange.tsx'

const SHOWN_CHARS = 300

const moments: Record<QueuedMessage['when'], { label: string; other: QueuedMessage['when']; title: string }> = {
  steer: { label: 'Next step', other: 'next', title: 'Joins the running turn. Click to wait for its end instead.' },
  next: { label: 'Next turn', other: 'steer', title: 'Waits for the turn’s end. Click to steer the turn instead.' },
  plan: {
    label: 'Plan next',
    other: 'next',
    title: 'Waits for the turn’s end, then turns plan mode on. Click to send it without.',
  },
}

function Editor({ edit, gone }: { edit: Edit; gone: boolean }) {
  const { id, threadId, when, text, attachments } = edit
  const { busy, problem, run } = useAction()
  const canSave = !busy && (text.trim() !== '' || attachments.length > 0)

  function close(): void {
    dropEdit(edit)
    focusComposer()
  }

  function save(): void {
    run(async () => {
      checkSize(text)
      const again = { threadId, when, text, attachments: attachments.map((attachment) => attachment.id) }
      await (gone ? call('queue/add', again) : call('queue/edit', { id, when, text }))
      close()
    })
  }

  return (
    <li className="queue-editor">
      <EditBox
        label="Waiting message"
        readOnly={busy}
        value={text}
        onChange={(typed) => setEdit({ ...edit, text: typed })}
        // Enter was meant to save. Whether to say it again is a new question.
        onEnter={() => canSave && !gone && save()}
      />
      <Attachments threadId={threadId} attachments={attachments} />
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

function Waiting({ thread, message, onRemoved }: { thread: Thread; message: QueuedMessage; onRemoved: () => void }) {
  const { id, when, text, attachments } = message
  const { label, other, title } = moments[when]

  async function send(): Promise<void> {
    if (when !== 'plan' || (await changeMode(thread, { planning: true }))) await call('queue/send', { id })
  }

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
      {thread.state !== 'running' && <Button onClick={() => attempt(send())}>Send now</Button>}
      <IconButton icon={Pencil} label="Edit" onClick={() => setEdit({ ...message, threadId: thread.id })} />
      <IconButton icon={X} label="Remove" onClick={() => attempt(call('queue/remove', { id }).then(onRemoved))} />
      <Attachments threadId={thread.id} attachments={attachments} />
    </li>
  )
}

/** One click removes a message, so its text stays within reach. */
function Removed({ thread, message, onClose }: { thread: Thread; message: QueuedMessage; onClose: () => void }) {
  function putBack(): void {
    const { text, attachments } = draftOf(thread.id)
    changeDraft(thread.id, {
      text: [text.trim(), message.text].filter(Boolean).join('\n\n'),
      attachments: [...attachments, ...message.attachments],
    })
    onClose()
    focusComposer()
  }

  return (
    <p className="queue-removed row soft">
      <span className="fill clip">Removed “{message.text.slice(0, SHOWN_CHARS)}”</span>
      <Button look="quiet" onClick={putBack}>
        Put in the composer
      </Button>
      <IconButton icon={X} label="Dismiss" onClick={onClose} />
    </p>
  )
}

export function Queue({ thread }: { thread: Thread }) {
  const queue = useThread(thread.id, (state) => state.queue)
  const loaded = useThread(thread.id, ({ turns }) => turns.length > 0)
  const edits = useEdits(thread.id)
  const orphans = edits.filter((edit) => !queue.some(({ id }) => id === edit.id))
  const messages = [...orphans, ...queue]
  const [removed, setRemoved] = useState<QueuedMessage | null>(null)
  if (!loaded) return null
  return (
    <>
      {removed && <Removed thread={thread} message={removed} onClose={() => setRemoved(null)} />}
      {messages.length > 0 && (
        <ul className="queue card" aria-label="Waiting messages">
          {messages.map((message) => {
            const edit = edits.find(({ id }) => id === message.id)
            return edit ? (
              <Editor key={message.id} edit={edit} gone={orphans.includes(edit)} />
            ) : (
              <Waiting key={message.id} thread={thread} message={message} onRemoved={() => setRemoved(message)} />
            )
          })}
        </ul>
      )}
    </>
  )
}
