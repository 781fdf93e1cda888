import type { Access } from '../../../shared/access.ts'
import type { AppState } from '../../../shared/events.ts'
import type { Project } from '../../../shared/threads.ts'

/** What is granted of the project's own folder. Null once that grant is revoked. */
export function accessTo(project: Project, { permissions }: AppState): Access | null {
  const own = permissions.grants.find(
    ({ projectId, threadId, path }) => projectId === project.id && threadId === null && path === project.path,
  )
  return own?.access ?? null
}
