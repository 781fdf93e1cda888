import { FilePen } from 'lucide-react'
import { type ReactNode, use } from 'react'
import { attempt } from '../../connection/problems.ts'
import { ActingThread } from '../../state/actingThread.ts'
import { openInEditor } from '../../state/terminalPane.ts'
import { IconButton } from '../Button.tsx'
import type { FileLine } from './fileLines.ts'

export function FileLink({ target, children }: { target: FileLine; children: ReactNode }) {
  const threadId = use(ActingThread)
  if (!threadId) return children
  return (
    <button
      type="button"
      className="file-link"
      title={`Open ${target.path} in the editor`}
      onClick={() => attempt(openInEditor(threadId, target.path, target.line))}
    >
      {children}
    </button>
  )
}

export function OpenFile({ target }: { target: FileLine }) {
  const threadId = use(ActingThread)
  return (
    threadId && (
      <IconButton
        icon={FilePen}
        label="Open in the editor"
        onClick={() => attempt(openInEditor(threadId, target.path, target.line))}
      />
    )
  )
}
