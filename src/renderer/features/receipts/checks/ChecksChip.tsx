import { GitCommitHorizontal } from 'lucide-react'
import { useState } from 'react'
import { DEFAULT_CHECKS } from '../../../../shared/evidence.ts'
import type { Project, Thread } from '../../../../shared/threads.ts'
import { ChecksDialog } from './ChecksDialog.tsx'
import { checksUnder } from './choice.ts'
import { useFound } from './found.ts'

export function ChecksChip({ thread, project }: { thread: Thread; project: Project }) {
  const [open, setOpen] = useState(false)
  // A turn may have written a manifest.
  const found = useFound(project, `${thread.receipt?.turnId} ${open}`).latest?.found
  const settings = thread.checks ?? project.checks ?? DEFAULT_CHECKS
  const checks = checksUnder(settings, found)
  const [first, ...others] = checks
  const none = settings.off ? 'Checks off' : found ? 'No checks found' : 'Checks'
  return (
    <>
      <button
        type="button"
        className="chip checks-chip"
        aria-haspopup="dialog"
        title={checks.map(({ command }) => command).join('\n')}
        onClick={() => setOpen(true)}
      >
        <span className="clip">{!first ? none : first.required ? first.command : `Checks: ${first.command}`}</span>
        {first?.required && <span> required</span>}
        {others.length > 0 && <span> +{others.length}</span>}
        {settings.commit && !settings.off && <GitCommitHorizontal aria-label="and commit" />}
      </button>
      {open && <ChecksDialog project={project} thread={thread} onClose={() => setOpen(false)} />}
    </>
  )
}
