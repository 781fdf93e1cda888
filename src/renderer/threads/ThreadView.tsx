import { FlaskConical, ShieldOff } from 'lucide-react'
import { Group, Panel } from 'react-resizable-panels'
import type { Project, Thread } from '../../shared/threads.ts'
import { ApprovalDock } from '../approvals/ApprovalDock.tsx'
import { ChecksOffer } from '../checks/ChecksOffer.tsx'
import { Composer } from '../composer/Composer.tsx'
import { Queue } from '../composer/Queue.tsx'
import { useApp } from '../connection/appState.ts'
import { chooseFolder } from '../folders/choosing.ts'
import { InspectorToggle } from '../inspector/InspectorToggle.tsx'
import { accessTo } from '../permissions/access.ts'
import { ProjectRulesBanner } from '../permissions/ProjectRules.tsx'
import { PortChips } from '../terminal/PortChips.tsx'
import { TerminalToggle } from '../terminal/TerminalToggle.tsx'
import { Timeline } from '../timeline/Timeline.tsx'
import { Banner } from '../ui/Banner.tsx'
import { Button } from '../ui/Button.tsx'
import { Literal } from '../ui/Revealed.tsx'
import { UsageMeter } from '../usage/UsageMeter.tsx'
import { SidePane } from './SidePane.tsx'
import { useFollowThread } from './threadState.ts'
import './thread.css'

interface Props {
  thread: Thread
  project: Project
}

function Header({ thread, project }: Props) {
  return (
    <header className="bar row">
      <h1 className="clip">{thread.title}</h1>
      <span className="chip thread-folder" title={thread.cwd}>
        <span className="clip">{project.name}</span>
      </span>
      {project.scripted && <span className="chip accent">scripted</span>}
      {thread.mode === 'full-access' && (
        <span className="chip bad">
          <ShieldOff />
          Full access
        </span>
      )}
      <span className="fill" />
      <PortChips threadId={thread.id} />
      <div className="thread-tools row">
        <UsageMeter thread={thread} />
        <InspectorToggle />
        <TerminalToggle threadId={thread.id} />
      </div>
    </header>
  )
}

function RevokedBanner({ project }: { project: Project }) {
  const access = useApp((app) => accessTo(project, app))
  if (access) return null
  const reopen = () => chooseFolder({ create: false, start: project.path })
  return (
    <Banner tone="bad" title="Access revoked" actions={<Button onClick={reopen}>Open the folder again…</Button>}>
      <Literal text={project.path} /> is no longer granted.
    </Banner>
  )
}

export function ThreadView({ thread, project }: Props) {
  useFollowThread(thread.id)
  return (
    <Group className="thread-panels">
      <Panel id="thread" minSize={380}>
        <main className="thread">
          <Header thread={thread} project={project} />
          {project.scripted && (
            <small className="thread-scripted row soft">
              <FlaskConical />
              The model here is a script. The sandbox, commands, patches and approval are real.
            </small>
          )}
          <RevokedBanner project={project} />
          <ProjectRulesBanner projectId={project.id} />
          <Timeline thread={thread} />
          <div className="thread-dock">
            <ChecksOffer thread={thread} project={project} />
            <ApprovalDock threadId={thread.id} />
            <Queue thread={thread} />
            <Composer thread={thread} project={project} />
          </div>
        </main>
      </Panel>
      <SidePane thread={thread} />
    </Group>
  )
}
