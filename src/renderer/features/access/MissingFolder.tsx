import type { Project } from '../../../shared/threads.ts'
import { chooseFolder } from '../../state/folderChoice.ts'
import { Banner } from '../../ui/Banner.tsx'
import { Button } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Revealed.tsx'

export function offerRelink(project: Project): void {
  chooseFolder({ create: false, relink: project, start: project.path.replace(/[^/\\]+$/, '') })
}

export function MissingFolder({ project }: { project: Project }) {
  return (
    <Banner
      tone="warn"
      title="Folder not found"
      actions={<Button onClick={() => offerRelink(project)}>Relink…</Button>}
    >
      <Literal text={project.path} /> was moved, renamed or removed. The history is safe. Show Warrant where it is now.
    </Banner>
  )
}
