import type { Access, Grant } from '../../../shared/access.ts'
import type { Project } from '../../../shared/threads.ts'
import { useApp } from '../../state/appState.ts'
import { chooseFolder } from '../../state/dialogs.ts'
import { Button } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { Banner } from '../../ui/Status.tsx'

/** What is granted of the project's own folder. Null once that grant is revoked. */
export function useAccess({ id, path }: Project): Access | null {
  const isOwn = (grant: Grant) => grant.projectId === id && grant.threadId === null && grant.path === path
  return useApp(({ permissions }) => permissions.grants.find(isOwn)?.access ?? null)
}

export function offerRelink(project: Project): void {
  chooseFolder({ create: false, relink: project, start: project.path.replace(/[^/\\]+$/, '') })
}

export function FolderBanner({ project }: { project: Project }) {
  const access = useAccess(project)
  const missing = useApp((app) => app.missing.includes(project.id))
  const relink = () => offerRelink(project)
  const reopen = () => chooseFolder({ create: false, start: project.path })
  if (missing) {
    return (
      <Banner tone="warn" title="Folder not found" actions={<Button onClick={relink}>Relink…</Button>}>
        <Literal text={project.path} /> was moved, renamed or removed. The history is safe. Show Warrant where it is
        now.
      </Banner>
    )
  }
  if (access) return null
  return (
    <Banner tone="bad" title="Access revoked" actions={<Button onClick={reopen}>Open the folder again…</Button>}>
      <Literal text={project.path} /> is no longer granted.
    </Banner>
  )
}
