import { useState } from 'react'
import { DEFAULT_CHECKS } from '../../../shared/evidence.ts'
import type { Project } from '../../../shared/threads.ts'
import { Button } from '../../ui/Button.tsx'
import { Problem } from '../../ui/Problem.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import {
  ChecksDialog,
  checksUnder,
  type Way,
  wayOf,
  useFound,
  ManifestProblems,
  Remembered,
} from '../receipts/index.ts'
import { Part } from './parts/Part.tsx'

const hints: Record<Way, string> = {
  automatic: 'Warrant finds them in the project’s manifests, and runs them after a turn that changed files.',
  chosen: 'You chose these. Warrant runs them after a turn that changed files.',
  off: 'They are off, so no turn can be verified.',
}

export function ProjectChecks({ project }: { project: Project }) {
  const [open, setOpen] = useState(false)
  const { latest: read, problem, again } = useFound(project, String(open))
  const settings = project.checks ?? DEFAULT_CHECKS
  const checks = checksUnder(settings, read?.found)
  const hint = hints[wayOf(settings)]
  return (
    <Part
      title="Checks"
      hint={settings.commit && !settings.off ? `${hint} Each verified turn is committed.` : hint}
      action={<Button onClick={() => setOpen(true)}>Change…</Button>}
    >
      <ul className="checks-set settings-entries">
        {checks.map(({ command, required }) => (
          <li key={command} className="row">
            <Literal text={command} />
            {required && <small className="end soft">required</small>}
          </li>
        ))}
        {read && checks.length === 0 && !settings.off && <li className="soft">None were found.</li>}
      </ul>
      <Problem message={problem} />
      {read && <ManifestProblems problems={read.problems} />}
      {read && <Remembered projectId={project.id} known={read.known} allowed={read.allowed} onForgot={again} />}
      {open && <ChecksDialog project={project} onClose={() => setOpen(false)} />}
    </Part>
  )
}
