import { GitFork, Pencil } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import type { Turn } from '../../../shared/threads.ts'
import { call, checkSize } from '../../connection/calls.ts'
import { useListedThread } from '../../state/appState.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { enterThread } from '../../state/threads.ts'
import { useThread } from '../../state/threadState.ts'
import { inOrder } from '../../state/turns.ts'
import { IconButton } from '../../ui/Button.tsx'
import { Choices, TextBox } from '../../ui/Form.tsx'
import { Confirm } from '../../ui/Modal.tsx'
import { PreviewPanel, usePreview } from './PreviewPanel.tsx'

interface Place {
  threadId: ThreadId
  turnId: TurnId
}

interface Props extends Place {
  /** With a text, the new thread starts on it in place of this turn. Without, it goes on after this turn. */
  text: string | null
  onForked?: () => void
  onClose: () => void
  children?: ReactNode
}

const wording = {
  before: {
    title: 'Edit and retry',
    detail: 'A new thread starts on this message, with all that came before it. This thread stays as it is.',
    back: 'Undo this turn and every later one.',
    verb: 'Retry in a new thread',
  },
  after: {
    title: 'Fork from here',
    detail: 'A new thread goes on from the end of this turn. This thread stays as it is.',
    back: 'Undo every turn after this one.',
    verb: 'Fork',
  },
}

const mayHaveChanges = ({ undo, status }: Turn) => status === 'running' || (undo !== 'none' && undo !== 'undone')

function ForkDialog({ threadId, turnId, text, onForked, onClose, children }: Props) {
  const at = text === null ? 'after' : 'before'
  const turns = inOrder(useThread(threadId, (state) => state.turns))
  const leftOut = turns.slice(turns.findIndex(({ id }) => id === turnId) + Number(at === 'after'))
  const first = leftOut.some(mayHaveChanges) ? leftOut[0] : undefined
  const inWorktree = useListedThread(threadId)?.worktree
  const [back, setBack] = useState(false)
  const reversal = back && first ? ({ action: 'rewind', turnId: first.id } as const) : null
  const preview = usePreview(reversal)

  const words = wording[at]

  async function fork(): Promise<void> {
    if (text !== null) checkSize(text)
    const rewind = reversal && preview.toApply
    enterThread(await preview.applying(call('thread/fork', { turnId, at, rewind, text })))
    onForked?.()
  }

  const ready = text?.trim() !== '' && (reversal === null || preview.toApply !== null)
  return (
    <Confirm
      title={words.title}
      verb={words.verb}
      wide={first !== undefined}
      deliberate
      ready={ready}
      onConfirm={fork}
      onClose={onClose}
    >
      <p className="soft">{words.detail}</p>
      {children}
      {first && (
        <Choices
          legend={inWorktree ? 'The new thread gets a copy of the files' : 'Both threads share the files'}
          across
          value={back}
          onChange={setBack}
          options={[
            { value: false, label: 'Keep the files', detail: 'They stay as they are now.' },
            { value: true, label: 'Take the files back', detail: words.back },
          ]}
        />
      )}
      {reversal && <PreviewPanel preview={preview} />}
    </Confirm>
  )
}

export function EditAndRetry({ original, ...place }: Place & { original: string }) {
  const [open, setOpen] = useState(false)
  // An edit outlasts its dialog, so that the user can close it to resolve a conflict.
  const key = `edited-message:${place.turnId}` as const
  const text = useKept(key) ?? original
  const edit = (typed: string | null) => setKept(key, typed)
  return (
    <>
      <IconButton icon={Pencil} label="Edit and retry" onClick={() => setOpen(true)} />
      {open && (
        <ForkDialog {...place} text={text} onForked={() => edit(null)} onClose={() => setOpen(false)}>
          <TextBox className="input message-text" aria-label="Edited message" value={text} onChange={edit} />
        </ForkDialog>
      )}
    </>
  )
}

export function ForkFromHere(place: Place) {
  const [open, setOpen] = useState(false)
  return (
    <>
      <IconButton icon={GitFork} label="Fork from here" onClick={() => setOpen(true)} />
      {open && <ForkDialog {...place} text={null} onClose={() => setOpen(false)} />}
    </>
  )
}
