import { ArrowLeftRight, Pencil, X } from 'lucide-react'
import { useState } from 'react'
import * as z from 'zod'
import { ThreadId } from '../../../shared/ids.ts'
import { QueuedMessage, type Thread } from '../../../shared/threads.ts'
import { showFailure, call, checkSize } from '../../connection/calls.ts'
import { keptValues, withOne } from '../../state/kept.ts'
import { useThread } from '../../state/threadState.ts'
import { focusComposer } from '../../state/view.ts'
import { Button, Chip, IconButton } from '../../ui/Button.tsx'
import { Editor } from '../../ui/Editor.tsx'
import { Attachments } from './Attachments.tsx'
import { changeDraft, draftOf } from './drafts.ts'
import { changeMode } from './Pickers.tsx'

/** One that an earlier version stored has no `attachments`. */
const Edit = QueuedMessage.extend({ threadId: ThreadId, attachments: QueuedMessage.shape.attachments.default([]) })
type Edit = z.infer<typeof Edit>

/** Unsaved edits of waiting messages. One outlasts its message, which may be sent while the user types. */
const edits = keptValues('queue-edits', z.array(Edit), [])

const setEdit = (edit: Edit) => edits.update(edit.threadId, (all) => withOne(all, edit))
const dropEdit = ({ id, threadId }: Edit) => edits.update(threadId, (all) => all.filter((edit) => edit.id !== id))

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

const GONE = { why: 'The original has already gone. Your edit is kept here.', verb: 'Send as a new message' }

function Edited({ edit, gone }: { edit: Edit; gone: boolean }) {
  const { id, threadId, when, text, attachments } = edit

  function close(): void {
    dropEdit(edit)
    focusComposer()
  }

  async function save(): Promise<void> {
    checkSize(text)
    const again = { threadId, when, text, attachments: attachments.map((attachment) => attachment.id) }
    await (gone ? call('queue/add', again) : call('queue/edit', { id, when, text }))
  }

  return (
    <Editor
      label="Waiting message"
      value={text}
      ready={text.trim() !== '' || attachments.length > 0}
      instead={gone ? GONE : undefined}
      onChange={(typed) => setEdit({ ...edit, text: typed })}
      onSave={save}
      onClose={close}
    >
      <Attachments threadId={threadId} attachments={attachments} />
    </Editor>
  )
}

function Waiting({ thread, message, onRemoved }: { thread: Thread; message: QueuedMessage; onRemoved: () => void }) {
  const { id, when, text, attachments } = message
  const { label, other, title } = moments[when]

  async function send(): Promise<void> {
    if (when !== 'plan' || (await changeMode(thread, { planning: true }))) await call('queue/send', { id })
  }

  return (
    <li className="queue-message row wrap gap-2">
      <Chip
        className={when === 'steer' ? 'accent' : ''}
        title={title}
        onClick={() => showFailure(call('queue/edit', { id, when: other, text }))}
      >
        {label}
        <ArrowLeftRight />
      </Chip>
      <span className="fill clip">{text.slice(0, SHOWN_CHARS)}</span>
      {thread.state !== 'running' && <Button onClick={() => showFailure(send())}>Send now</Button>}
      <IconButton icon={Pencil} label="Edit" onClick={() => setEdit({ ...message, threadId: thread.id })} />
      <IconButton icon={X} label="Remove" onClick={() => showFailure(call('queue/remove', { id }).then(onRemoved))} />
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
  const edited = edits.useValue(thread.id)
  const orphans = edited.filter((edit) => !queue.some(({ id }) => id === edit.id))
  const messages = [...orphans, ...queue]
  const [removed, setRemoved] = useState<QueuedMessage | null>(null)
  if (!loaded) return null
  return (
    <>
      {removed && <Removed thread={thread} message={removed} onClose={() => setRemoved(null)} />}
      {messages.length > 0 && (
        <ul className="queue card scrolls" aria-label="Waiting messages">
          {messages.map((message) => {
            const edit = edited.find(({ id }) => id === message.id)
            return edit ? (
              <Edited key={message.id} edit={edit} gone={orphans.includes(edit)} />
            ) : (
              <Waiting key={message.id} thread={thread} message={message} onRemoved={() => setRemoved(message)} />
            )
          })}
        </ul>
      )}
    </>
  )
}
