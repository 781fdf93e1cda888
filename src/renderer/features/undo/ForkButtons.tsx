import { GitFork, Pencil } from 'lucide-react'
import { useState } from 'react'
import type { ThreadId, TurnId } from '../../../shared/ids.ts'
import { setKept, useKept } from '../../state/kept.ts'
import { IconButton } from '../../ui/Button.tsx'
import { ForkDialog } from './ForkDialog.tsx'

interface Props {
  threadId: ThreadId
  turnId: TurnId
}

export function EditAndRetry({ original, ...place }: Props & { original: string }) {
  const [open, setOpen] = useState(false)
  // An edit outlasts its dialog, so that the user can close it to resolve a conflict.
  const key = `edited-message:${place.turnId}` as const
  const text = useKept(key) ?? original
  return (
    <>
      <IconButton icon={Pencil} label="Edit and retry" onClick={() => setOpen(true)} />
      {open && (
        <ForkDialog {...place} text={text} onForked={() => setKept(key, null)} onClose={() => setOpen(false)}>
          <textarea
            className="input retry-text"
            aria-label="Edited message"
            rows={3}
            value={text}
            onChange={({ target }) => setKept(key, target.value)}
          />
        </ForkDialog>
      )}
    </>
  )
}

export function ForkFromHere(place: Props) {
  const [open, setOpen] = useState(false)
  return (
    <>
      <IconButton icon={GitFork} label="Fork from here" onClick={() => setOpen(true)} />
      {open && <ForkDialog {...place} text={null} onClose={() => setOpen(false)} />}
    </>
  )
}
