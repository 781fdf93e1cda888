import { Columns3, GitBranch, GitMerge, ShieldOff } from 'lucide-react'
import type { ContestId } from '../../shared/ids.ts'
import type { Project, Thread } from '../../shared/threads.ts'
import type { Worktree } from '../../shared/worktrees.ts'
import { UsageMeter } from '../features/context/UsageMeter.tsx'
import { PortChips } from '../features/terminal/PortChips.tsx'
import { TerminalToggle } from '../features/terminal/TerminalToggle.tsx'
import { ThreadLink } from '../features/threads/ThreadLink.tsx'
import { landedWording } from '../features/threads/wording.ts'
import { useApp } from '../state/appState.ts'
import { openDialog } from '../state/dialogs.ts'
import { canLand } from '../state/threadFacts.ts'
import { attemptsOf } from '../state/threadTree.ts'
import { showPage } from '../state/view.ts'
import { Button } from '../ui/Button.tsx'
import { InspectorToggle } from './InspectorToggle.tsx'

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
    <button
      type="button"
      className="chip accent"
      aria-label={label}
      title={label}
      onClick={() => showPage({ kind: 'contest', contestId })}
    >
      <Columns3 />
      <span className="thread-wide">{label}</span>
    </button>
  )
}

export function Header({ thread, project }: { thread: Thread; project: Project }) {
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
      <div className="thread-tools row">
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
