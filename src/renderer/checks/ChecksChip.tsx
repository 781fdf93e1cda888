import { GitCommitHorizontal } from 'lucide-react'
import { useState } from 'react'
import type { Project, Thread } from '../../shared/threads.ts'
import { ChecksDialog } from './ChecksDialog.tsx'

export function ChecksChip({ thread, project }: { thread: Thread; project: Project }) {
  const [open, setOpen] = useState(false)
  const checks = thread.checks ?? project.checks
  const [first, ...others] = checks?.commands ?? []
  return (
    <>
      <button
        type="button"
        className="chip checks-chip"
        aria-haspopup="dialog"
        title={checks?.commands.join('\n')}
        onClick={() => setOpen(true)}
      >
        <span className="clip">{first === undefined ? 'Require a check…' : `Require ${first}`}</span>
        {others.length > 0 && <span>+{others.length}</span>}
        {checks?.commit && <GitCommitHorizontal aria-label="and commit" />}
      </button>
      {open && <ChecksDialog project={project} thread={thread} onClose={() => setOpen(false)} />}
    </>
  )
}
