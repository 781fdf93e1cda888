import { Fragment, useState } from 'react'
import type { Project, Thread } from '../../shared/threads.ts'
import { call } from '../connection/engine.ts'
import { Button } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { Literal } from '../ui/Revealed.tsx'
import { ChecksDialog } from './ChecksDialog.tsx'
import { useProposals } from './proposals.ts'

interface Props {
  thread: Thread
  project: Project
}

function Offer({ thread, project }: Props) {
  const commands = useProposals(project).value?.map(({ command }) => command) ?? []
  const [choosing, setChoosing] = useState(false)
  const save = (chosen: string[]) =>
    attempt(call('project/setChecks', { projectId: project.id, checks: { commands: chosen, commit: false } }))
  if (commands.length === 0) return null
  return (
    <section className="checks-offer row wrap" aria-label="Proposed checks">
      <p>
        <span className="soft">End each turn with </span>
        {commands.map((command, index) => (
          <Fragment key={command}>
            {index > 0 && <span className="soft">, </span>}
            <Literal text={command} />
          </Fragment>
        ))}
        <span className="soft">?</span>
      </p>
      <div className="end row">
        <Button look="quiet" onClick={() => save([])}>
          No thanks
        </Button>
        {commands.length > 1 && (
          <Button look="quiet" onClick={() => setChoosing(true)}>
            Choose…
          </Button>
        )}
        <Button onClick={() => save(commands)}>{commands.length > 1 ? 'Require all' : 'Require it'}</Button>
      </div>
      {choosing && <ChecksDialog project={project} thread={thread} onClose={() => setChoosing(false)} />}
    </section>
  )
}

/** Either answer is saved with the project, so the question is put only once. */
export function ChecksOffer({ thread, project }: Props) {
  const undecided = project.checks === null && thread.checks === null
  return undecided && !thread.parent && <Offer thread={thread} project={project} />
}
