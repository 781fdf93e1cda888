import { Info } from 'lucide-react'
import type { ProjectChecks } from '../../../../shared/evidence.ts'
import type { ProjectId } from '../../../../shared/ids.ts'
import { call } from '../../../connection/engine.ts'
import { useAction } from '../../../connection/problems.ts'
import { Button } from '../../../ui/Button.tsx'
import { Problem } from '../../../ui/Problem.tsx'
import { Literal } from '../../../ui/Revealed.tsx'

export function ManifestProblems({ problems }: Pick<ProjectChecks, 'problems'>) {
  return problems.map((problem) => (
    <p key={problem} className="remark soft">
      <Info className="warn" />
      <span className="prose">{problem}</span>
    </p>
  ))
}

interface Props extends Pick<ProjectChecks, 'known' | 'allowed'> {
  projectId: ProjectId
  onForgot: () => void
}

/** What the user has told Warrant about a project's checks, and can take back. */
export function Remembered({ projectId, known, allowed, onForgot }: Props) {
  const { busy, problem, run } = useAction()
  const forget = (label: string, action: () => Promise<void>) => (
    <Button look="quiet" aria-label={label} disabled={busy} onClick={() => run(() => action().then(onForgot))}>
      Forget
    </Button>
  )
  if (allowed === null && known.length === 0) return null
  return (
    <>
      <ul className="checks-remembered settings-entries" aria-label="Remembered for the project">
        {allowed !== null && (
          <li className="row">
            <span className="fill">
              Where the checks need approval, {allowed ? 'they run without asking' : 'they do not run'}.
            </span>
            {forget('Forget this answer', () => call('checks/forgetAnswer', { projectId }))}
          </li>
        )}
        {known.map(({ id, name }) => (
          <li key={id} className="row">
            <Literal text={name} clip />
            <small className="end soft">known failure</small>
            {forget('Forget this known failure', () => call('checks/forgetKnown', { projectId, id }))}
          </li>
        ))}
      </ul>
      <Problem message={problem} />
    </>
  )
}
