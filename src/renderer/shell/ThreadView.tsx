import { Columns3, FlaskConical, GitBranch, GitMerge, ShieldOff } from 'lucide-react'
import { Panel } from 'react-resizable-panels'
import type { ContestId } from '../../shared/ids.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { FolderBanner } from '../features/access/FolderBanner.tsx'
import { ProjectRulesBanner } from '../features/access/ProjectRules.tsx'
import { ApprovalDock } from '../features/approvals/ApprovalDock.tsx'
import { Composer } from '../features/composer/Composer.tsx'
import { Queue } from '../features/composer/Queue.tsx'
import { UsageMeter } from '../features/context/UsageMeter.tsx'
import { McpBanner } from '../features/settings/mcp/Consent.tsx'
import { PortChips, TerminalToggle } from '../features/terminal/HeaderTools.tsx'
import { RestoreBanner } from '../features/threads/Archive.tsx'
import { useThreadCommands } from '../features/threads/commands.ts'
import { landedWording } from '../features/threads/state.tsx'
import { Collisions, ThreadLink } from '../features/threads/ThreadLink.tsx'
import { useMarkRead } from '../features/threads/unread.ts'
import { Timeline } from '../features/timeline/Timeline.tsx'
import { useApp } from '../state/appState.ts'
import { openDialog } from '../state/dialogs.ts'
import { canLand } from '../state/threads.ts'
import { useFollowThread } from '../state/threadState.ts'
import { attemptsOf } from '../state/threadTree.ts'
import { showPage } from '../state/view.ts'
import { Button, Chip } from '../ui/Button.tsx'
import { Panes } from '../ui/Panes.tsx'
import { Boundary } from '../ui/Status.tsx'
import { InspectorToggle, SidePane } from './SidePane.tsx'
import './shell.css'

function Branch({ worktree: { branch, landed, path } }: { worktree: Worktree }) {
  return (
    <span className="chip thread-branch" title={`${branch}\n${path}`}>
      {landed ? <GitMerge className="landed" /> : <GitBranch />}
      <span className="clip">{branch}</span>
      {landed && <span className="landed">{landedWording[landed]}</span>}
    </span>
  )
}

function CompareChip({ thread, contestId }: { thread: Thread; contestId: ContestId }) {
  const label = useApp(({ threads }) => {
    const attempts = attemptsOf(threads, contestId)
    return attempts.length > 1 ? `Attempt ${attempts.findIndex(({ id }) => id === thread.id) + 1} · Compare` : 'Compare'
  })
  return (
    <Chip className="accent" aria-label={label} title={label} onClick={() => showPage({ kind: 'contest', contestId })}>
      <Columns3 />
      <span className="thread-wide">{label}</span>
    </Chip>
  )
}

interface Props {
  thread: Thread
  project: Project
}

function Header({ thread, project }: Props) {
  const { parent, worktree, contestId } = thread
  return (
    <header className="bar row">
      {parent && (
        <span className="thread-parent row soft">
          <ThreadLink threadId={parent.id} />/
        </span>
      )}
      <h1 className="clip">{thread.title}</h1>
      {parent && <span className="chip thread-folder">{parent.role}</span>}
      {worktree ? (
        <Branch worktree={worktree} />
      ) : (
        <span className="chip thread-folder" title={thread.cwd}>
          <span className="clip">{project.name}</span>
        </span>
      )}
      {contestId && !parent && <CompareChip thread={thread} contestId={contestId} />}
      {project.scripted && <span className="chip accent">scripted</span>}
      {thread.mode === 'full-access' && (
        <span className="chip bad">
          <ShieldOff />
          Full access
        </span>
      )}
      <span className="fill" />
      <PortChips threadId={thread.id} />
      <div className="row fixed gap-2">
        <UsageMeter thread={thread} />
        <InspectorToggle />
        <TerminalToggle threadId={thread.id} />
      </div>
      {canLand(thread) && (
        <Button
          look={thread.state === 'completed' && !worktree?.landed ? 'primary' : 'plain'}
          aria-label="Bring home"
          title="Preview, then merge, squash or apply this thread’s work"
          onClick={() => openDialog({ kind: 'land', thread })}
        >
          <GitMerge />
          <span className="thread-wide">Bring home</span>
        </Button>
      )}
    </header>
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
        <main className="thread pane">
          <Header thread={thread} project={project} />
          {project.scripted && (
            <small className="thread-scripted line-below fixed row soft">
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
          <div className="thread-dock column">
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
