import type { ProjectId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { useApp } from '../../state/appState.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { Entry } from './parts/Entry.tsx'
import { Part } from './parts/Part.tsx'

export function UnprotectedPaths({ projectId }: { projectId: ProjectId }) {
  const paths = useApp(({ permissions }) => permissions.unprotected.filter((each) => each.projectId === projectId))
  if (paths.length === 0) return null
  return (
    <Part title="Changed without undo" hint="No snapshot holds these, and commands may change them all the same.">
      <ul className="settings-entries">
        {paths.map(({ id, threadId, path }) => (
          <Entry key={id} threadId={threadId} onRevoke={() => call('unprotected/revoke', { id })}>
            {path === '.' ? 'The whole folder, while it has no snapshot' : <Literal text={path} />}
          </Entry>
        ))}
      </ul>
    </Part>
  )
}
