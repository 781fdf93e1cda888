import { Plus } from 'lucide-react'
import { limits } from '../../shared/limits.ts'
import type { Project } from '../../shared/threads.ts'
import { useApp } from '../connection/appState.ts'
import { accessTo } from '../permissions/access.ts'
import { accessWording } from '../permissions/wording.ts'
import { IconButton } from '../ui/Button.tsx'
import { attempt } from '../ui/problems.ts'
import { newThread } from './actions.ts'
import { loadOlderThreads, useFullyListed } from './paging.ts'
import { ThreadRow } from './ThreadRow.tsx'

export function ProjectGroup({ project, now }: { project: Project; now: number }) {
  const threads = useApp((app) => app.threads.filter(({ projectId }) => projectId === project.id))
  const access = useApp((app) => accessTo(project, app))
  const fullyListed = useFullyListed((listed) => listed[project.id])
  return (
    <section className="project" aria-label={project.name}>
      <div className="project-heading row">
        <h2 className="clip" title={project.path}>
          {project.name}
        </h2>
        {project.scripted && <span className="accent">scripted</span>}
        <span className={access ? 'end' : 'end bad'}>{access ? accessWording[access] : 'revoked'}</span>
        <IconButton
          icon={Plus}
          label={`New thread in ${project.name}`}
          onClick={() => attempt(newThread(project.id))}
        />
      </div>
      {threads.map((thread) => (
        <ThreadRow key={thread.id} thread={thread} now={now} />
      ))}
      {threads.length >= limits.threadsPerPage && !fullyListed && (
        <button type="button" className="side-row soft" onClick={() => attempt(loadOlderThreads(project.id))}>
          Show older
        </button>
      )}
    </section>
  )
}
