import { useState } from 'react'
import type { Project } from '../../shared/threads.ts'
import { Part } from '../settings/Part.tsx'
import { Button } from '../ui/Button.tsx'
import { Literal } from '../ui/Revealed.tsx'
import { ChecksDialog } from './ChecksDialog.tsx'

export function ProjectChecks({ project }: { project: Project }) {
  const [open, setOpen] = useState(false)
  const commands = project.checks?.commands ?? []
  const hint =
    commands.length > 0
      ? 'A turn ends with these passing, or says that it could not.'
      : 'None. Only checks that the model runs count.'
  return (
    <Part
      title="Required checks"
      hint={project.checks?.commit ? `${hint} Each verified turn is committed.` : hint}
      action={<Button onClick={() => setOpen(true)}>Change…</Button>}
    >
      <ul className="settings-entries">
        {commands.map((command) => (
          <li key={command}>
            <Literal text={command} />
          </li>
        ))}
      </ul>
      {open && <ChecksDialog project={project} onClose={() => setOpen(false)} />}
    </Part>
  )
}
