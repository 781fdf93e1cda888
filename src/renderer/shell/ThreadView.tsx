import { FlaskConical } from 'lucide-react'
import { Panel } from 'react-resizable-panels'
import type { Project, Thread } from '../../shared/threads.ts'
import { MissingFolder } from '../features/access/MissingFolder.tsx'
import { accessTo } from '../features/access/projectAccess.ts'
import { ProjectRulesBanner } from '../features/access/ProjectRules.tsx'
import { ApprovalDock } from '../features/approvals/ApprovalDock.tsx'
import { Composer } from '../features/composer/Composer.tsx'
import { Queue } from '../features/composer/Queue.tsx'
import { McpBanner } from '../features/settings/mcp/McpBanner.tsx'
import { Collisions } from '../features/threads/Collisions.tsx'
import { RestoreBanner } from '../features/threads/history/RestoreBanner.tsx'
import { useMarkRead } from '../features/threads/history/unread.ts'
import { useThreadCommands } from '../features/threads/sidebar/threadCommands.ts'
import { Timeline } from '../features/timeline/Timeline.tsx'
import { useApp } from '../state/appState.ts'
import { chooseFolder } from '../state/folderChoice.ts'
import { useFollowThread } from '../state/threadState.ts'
import { Banner } from '../ui/Banner.tsx'
import { Boundary } from '../ui/Boundary.tsx'
import { Button } from '../ui/Button.tsx'
import { Panes } from '../ui/Panes.tsx'
import { Literal } from '../ui/Revealed.tsx'
import { Header } from './Header.tsx'
import { SidePane } from './SidePane.tsx'
import './thread.css'

interface Props {
  thread: Thread
  project: Project
}

function FolderBanner({ project }: { project: Project }) {
  const access = useApp((app) => accessTo(project, app))
  const missing = useApp((app) => app.missing.includes(project.id))
  if (missing) return <MissingFolder project={project} />
  if (access) return null
  const reopen = () => chooseFolder({ create: false, start: project.path })
  return (
    <Banner tone="bad" title="Access revoked" actions={<Button onClick={reopen}>Open the folder again…</Button>}>
      <Literal text={project.path} /> is no longer granted.
    </Banner>
  )
}

function Dock({ thread, project }: Props) {
  if (thread.archived) return <RestoreBanner thread={thread} />
  return (
    <>
      <ApprovalDock threadId={thread.id} />
      <Queue thread={thread} />
      <Composer thread={thread} project={project} />
    </>
  )
}

export function ThreadView({ thread, project }: Props) {
  useFollowThread(thread.id)
  useThreadCommands(thread)
  useMarkRead(thread)
  return (
    <Panes id="thread" className="thread-panels">
      <Panel id="thread" minSize={380}>
        <main className="thread">
          <Header thread={thread} project={project} />
          {project.scripted && (
            <small className="thread-scripted row soft">
              <FlaskConical />
              The model here is a script. The sandbox, commands, patches and approval are real.
            </small>
          )}
          <FolderBanner project={project} />
          <ProjectRulesBanner projectId={project.id} />
          <McpBanner projectId={project.id} />
          <Collisions threadId={thread.id} />
          <Boundary name="The timeline">
            <Timeline thread={thread} />
          </Boundary>
          <div className="thread-dock">
            <Boundary name="The composer">
              <Dock thread={thread} project={project} />
            </Boundary>
          </div>
        </main>
      </Panel>
      <SidePane thread={thread} />
    </Panes>
  )
}
