import { useState } from 'react'
import type { Reversal } from '../../../shared/review.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import { showTab } from '../../state/inspector.ts'
import { Button } from '../../ui/Button.tsx'
import { setScope } from '../review/index.ts'
import { UndoDialog } from '../undo/index.ts'

export function ReceiptActions({ thread, turn }: { thread: Thread; turn: Turn }) {
  const [action, setAction] = useState<Exclude<Reversal['action'], 'rewind'> | null>(null)
  const running = thread.state === 'running'

  function review(): void {
    setScope(thread.id, { kind: 'turn', turnId: turn.id })
    showTab('changes')
  }

  if (turn.undo === 'none') return null
  if (turn.undo === 'gone') return <small className="soft">Cannot be undone: its snapshots were cleared</small>
  if (turn.undo === 'inherited') return <small className="soft">Ran in the original thread</small>
  const undone = turn.undo === 'undone'
  return (
    <>
      {!thread.archived && (
        <Button
          disabled={running}
          title={running ? 'Wait for the running turn, or stop it' : undefined}
          onClick={() => setAction(undone ? 'redo' : 'undo')}
        >
          {undone ? 'Redo' : 'Undo'}
        </Button>
      )}
      <Button onClick={review}>Review</Button>
      {action && <UndoDialog action={action} turnId={turn.id} onClose={() => setAction(null)} />}
    </>
  )
}
