import { GitFork, Pencil } from 'lucide-react'
import { useState } from 'react'
import { create } from 'zustand'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import { IconButton } from '../ui/Button.tsx'
import { ForkDialog } from './ForkDialog.tsx'

interface Props {
  threadId: ThreadId
  turnId: TurnId
}

/** An edit outlasts its dialog, so that the user can close it to resolve a conflict. */
const useEdited = create<Partial<Record<TurnId, string>>>(() => ({}))

export function EditAndRetry({ original, ...place }: Props & { original: string }) {
  const [open, setOpen] = useState(false)
  const text = useEdited((edited) => edited[place.turnId] ?? original)
  const edit = (edited: string) => useEdited.setState({ [place.turnId]: edited })
  return (
    <>
      <IconButton icon={Pencil} label="Edit and retry" onClick={() => setOpen(true)} />
      {open && (
        <ForkDialog {...place} text={text} onForked={() => edit(original)} onClose={() => setOpen(false)}>
          <textarea
            className="input retry-text"
            aria-label="Edited message"
            rows={3}
            value={text}
            onChange={({ target }) => edit(target.value)}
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
