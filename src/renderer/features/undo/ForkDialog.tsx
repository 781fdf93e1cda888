import { type ReactNode, useState } from 'react'
import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import type { Turn } from '../../../shared/threads.ts'
import { call } from '../../connection/engine.ts'
import { checkSize } from '../../connection/messageSize.ts'
import { useAction } from '../../connection/problems.ts'
import { useApp } from '../../state/appState.ts'
import { enterThread } from '../../state/threadActions.ts'
import { useThread } from '../../state/threadState.ts'
import { inOrder } from '../../state/turns.ts'
import { Button } from '../../ui/Button.tsx'
import { Choices } from '../../ui/Choices.tsx'
import { Modal } from '../../ui/Modal.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { usePreview } from './preview.ts'
import { PreviewPanel } from './PreviewPanel.tsx'

interface Props {
  threadId: ThreadId
  turnId: TurnId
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

export function ForkDialog({ threadId, turnId, text, onForked, onClose, children }: Props) {
  const at = text === null ? 'after' : 'before'
  const turns = inOrder(useThread(threadId, (state) => state.turns))
  const leftOut = turns.slice(turns.findIndex(({ id }) => id === turnId) + Number(at === 'after'))
  const first = leftOut.some(mayHaveChanges) ? leftOut[0] : undefined
  const inWorktree = useApp(({ threads }) => Boolean(threads.find(({ id }) => id === threadId)?.worktree))
  const [back, setBack] = useState(false)
  const reversal = back && first ? ({ action: 'rewind', turnId: first.id } as const) : null
  const preview = usePreview(reversal)
  const { busy, problem, run } = useAction()
  const words = wording[at]

  async function fork(): Promise<void> {
    if (text !== null) checkSize(text)
    const rewind = reversal && preview.toApply
    try {
      enterThread(await call('thread/fork', { turnId, at, rewind, text }))
      onForked?.()
    } catch (error) {
      preview.refresh()
      throw error
    }
  }

  return (
    <Modal title={words.title} wide={first !== undefined} onClose={onClose}>
      <div className="stack">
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
        <Problem message={problem} />
        <div className="row modal-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button
            look="primary"
            disabled={busy || text?.trim() === '' || (reversal !== null && !preview.toApply)}
            onClick={() => run(fork)}
          >
            {words.verb}
          </Button>
        </div>
      </div>
    </Modal>
  )
}
