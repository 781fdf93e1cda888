import { FilePen } from 'lucide-react'
import { type ReactNode, use } from 'react'
import type { ThreadId } from '../../shared/ids.ts'
import { openInEditor } from '../terminal/pane.ts'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { ActingThread } from './acting.ts'
import type { Place } from './places.ts'

const openFile = (threadId: ThreadId, { path, line }: Place) => openInEditor(threadId, path, Math.max(1, line))

export function FileLink({ place, children }: { place: Place; children: ReactNode }) {
  const threadId = use(ActingThread)
  if (!threadId) return children
  return (
    <button
      type="button"
      className="file-link"
      title={`Open ${place.path} in the editor`}
      onClick={() => attempt(openFile(threadId, place))}
    >
      {children}
    </button>
  )
}

export function OpenFile({ place }: { place: Place }) {
  const threadId = use(ActingThread)
  return (
    threadId && (
      <IconButton icon={FilePen} label="Open in the editor" onClick={() => attempt(openFile(threadId, place))} />
    )
  )
}
