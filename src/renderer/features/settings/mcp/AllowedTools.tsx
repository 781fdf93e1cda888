import type { ProjectId } from '../../../../shared/ids.ts'
import { call } from '../../../connection/engine.ts'
import { useApp } from '../../../state/appState.ts'
import { Literal } from '../../../ui/Revealed.tsx'
import { Entry } from '../parts/Entry.tsx'
import { Part } from '../parts/Part.tsx'

/** Of one project, or of all. */
export function AllowedTools({ projectId }: { projectId?: ProjectId }) {
  const projects = useApp((app) => app.projects)
  const tools = useApp(({ permissions }) =>
    permissions.tools.filter((tool) => !projectId || tool.projectId === projectId),
  )
  return (
    <Part
      title="Allowed tools"
      hint={
        tools.length > 0
          ? 'These MCP tools run without asking.'
          : 'None. An MCP tool asks before each call, until you allow it there.'
      }
    >
      <ul className="settings-entries">
        {tools.map((tool) => (
          <Entry
            key={tool.id}
            threadId={tool.threadId}
            aside={projectId ? undefined : `in ${projects.find(({ id }) => id === tool.projectId)?.name}`}
            onRevoke={() => call('tool/revoke', { id: tool.id })}
          >
            <Literal text={tool.tool} /> <span className="soft">of</span> <Literal text={tool.server} />
          </Entry>
        ))}
      </ul>
    </Part>
  )
}
