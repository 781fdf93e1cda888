import { FlaskConical, ShieldOff } from 'lucide-react'
import { Group, Panel, Separator } from 'react-resizable-panels'
import type { Project, Thread } from '../../shared/threads.ts'
import { ApprovalDock } from '../approvals/ApprovalDock.tsx'
import { Composer } from '../composer/Composer.tsx'
import { useApp } from '../connection/appState.ts'
import { chooseFolder } from '../folders/choosing.ts'
import { accessTo } from '../permissions/access.ts'
import { ProjectRulesBanner } from '../permissions/ProjectRules.tsx'
import { usePane } from '../terminal/pane.ts'
import { PortChips } from '../terminal/PortChips.tsx'
import { TerminalPane } from '../terminal/TerminalPane.tsx'
import { TerminalToggle } from '../terminal/TerminalToggle.tsx'
import { Timeline } from '../timeline/Timeline.tsx'
import { Banner } from '../ui/Banner.tsx'
import { Button } from '../ui/Button.tsx'
import { Literal } from '../ui/Revealed.tsx'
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
      <TerminalToggle threadId={thread.id} />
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
  const paneOpen = usePane((pane) => pane.open)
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
            <ApprovalDock threadId={thread.id} />
            <Composer thread={thread} project={project} />
          </div>
        </main>
      </Panel>
      {paneOpen && (
        <>
          <Separator className="thread-separator" aria-label="Resize the terminal" />
          <Panel
            id="terminal"
            minSize={280}
            defaultSize={usePane.getState().width}
            onResize={({ inPixels }) => usePane.setState({ width: inPixels })}
          >
            <TerminalPane threadId={thread.id} />
          </Panel>
        </>
      )}
    </Group>
  )
}
