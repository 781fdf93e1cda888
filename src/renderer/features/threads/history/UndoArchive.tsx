import { X } from 'lucide-react'
import { useEffect } from 'react'
import { attempt } from '../../../connection/problems.ts'
import { Button, IconButton } from '../../../ui/Button.tsx'
import { restore, useJustArchived } from './archiving.ts'
import './history.css'

const UNDO_MS = 12_000
const dismiss = () => useJustArchived.setState(null, true)

export function UndoArchive() {
  const thread = useJustArchived()
  useEffect(() => {
    const timer = thread && setTimeout(dismiss, UNDO_MS)
    return () => clearTimeout(timer ?? undefined)
  }, [thread])
  return (
    <output>
      {thread && (
        <span className="toast archived-toast">
          <span className="clip">
            <span className="soft">Archived</span> {thread.title}
          </span>
          <Button aria-label="Undo archiving" onClick={() => attempt(restore(thread))}>
            Undo
          </Button>
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </span>
      )}
    </output>
  )
}
