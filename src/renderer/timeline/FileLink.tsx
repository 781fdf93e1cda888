import { FilePen } from 'lucide-react'
import { type ReactNode, use } from 'react'
import { openInEditor } from '../terminal/pane.ts'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { ActingThread } from './acting.ts'
import type { Place } from './places.ts'

export function FileLink({ place, children }: { place: Place; children: ReactNode }) {
  const threadId = use(ActingThread)
  if (!threadId) return children
  return (
    <button
      type="button"
      className="file-link"
      title={`Open ${place.path} in the editor`}
      onClick={() => attempt(openInEditor(threadId, place.path, place.line))}
    >
      {children}
    </button>
  )
}

export function OpenFile({ place }: { place: Place }) {
  const threadId = use(ActingThread)
  return (
    threadId && (
      <IconButton
        icon={FilePen}
        label="Open in the editor"
        onClick={() => attempt(openInEditor(threadId, place.path, place.line))}
      />
    )
  )
}
