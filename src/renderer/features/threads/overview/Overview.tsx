import { Columns3 } from 'lucide-react'
import { type ReactNode, useEffect } from 'react'
import type { Thread } from '../../../../shared/threads.ts'
import { useApp } from '../../../state/appState.ts'
import { openDialog } from '../../../state/dialogs.ts'
import { canLand } from '../../../state/threadFacts.ts'
import { type Node, threadsIn } from '../../../state/threadTree.ts'
import { showPage, showThread } from '../../../state/view.ts'
import { Button } from '../../../ui/Button.tsx'
import { useNow } from '../../../ui/clock.ts'
import { LineCounts } from '../../../ui/LineCounts.tsx'
import { counted } from '../../../ui/numbers.ts'
import { formatAge } from '../../../ui/time.ts'
import { questionOf } from '../../approvals/index.ts'
import { refreshVerdicts } from '../../receipts/index.ts'
import { NeedsYouIcon, RunningIcon, StateIcon } from '../StateIcon.tsx'
import { endingOf } from '../wording.ts'
import { standingOf } from './attention.ts'
import { NotifyControl } from './NotifyControl.tsx'
import './overview.css'

interface RowProps {
  thread: Thread
  icon: ReactNode
  detail: ReactNode
  action?: ReactNode
  now: number
  onOpen: () => void
}

function Row({ thread, icon, detail, action, now, onOpen }: RowProps) {
  const project = useApp(({ projects }) => projects.find(({ id }) => id === thread.projectId)?.name)
  return (
    <li className="overview-row row">
      <button type="button" className="fill row" onClick={onOpen}>
        {icon}
        <span className="fill">
          <span className="row">
            <span className="overview-title clip">{thread.title}</span>
            {thread.unread && <span className="unread-dot" />}
          </span>
          <small className="overview-detail clip soft">{detail}</small>
        </span>
        <small className="overview-place clip soft">
          {project} · {formatAge(thread.updatedAt, now)}
        </small>
      </button>
      {action}
    </li>
  )
}

function progressOf({ waiting, checking, progress }: Thread, agents: number): string {
  if (waiting) return 'Waiting for another thread to finish'
  if (checking) return 'Running the checks'
  const doing = progress ? `${progress.done} of ${counted(progress.total, 'step')} done` : 'Working'
  return agents > 0 ? `${doing}, with ${counted(agents, 'agent')}` : doing
}

function ThreadEntry({ thread, agents = 0, now }: { thread: Thread; agents?: number; now: number }) {
  const request = useApp(({ approvals }) => approvals.find(({ threadId }) => threadId === thread.id)?.request)
  const { receipt, worktree } = thread
  const running = thread.state === 'running'
  const landable = canLand(thread) && thread.state === 'completed' && !worktree?.landed
  return (
    <Row
      thread={thread}
      now={now}
      icon={request ? <NeedsYouIcon /> : <StateIcon thread={thread} />}
      detail={
        <>
          {request ? questionOf(request) : running ? progressOf(thread, agents) : endingOf(thread)}{' '}
          {receipt && receipt.added + receipt.removed > 0 && <LineCounts change={receipt} />}
          {worktree && ` · ${worktree.branch}`}
        </>
      }
      action={
        landable && (
          <Button aria-label={`Bring home ${thread.title}`} onClick={() => openDialog({ kind: 'land', thread })}>
            Bring home
          </Button>
        )
      }
      onOpen={() => showThread(thread)}
    />
  )
}

const isRunning = ({ state }: Thread) => state === 'running'

function Entry({ node, now }: { node: Node; now: number }) {
  if (node.kind === 'thread') {
    return (
      <ThreadEntry thread={node.thread} agents={node.below.flatMap(threadsIn).filter(isRunning).length} now={now} />
    )
  }
  const left = node.attempts.filter(isRunning).length
  return (
    <Row
      thread={node.thread}
      now={now}
      icon={left > 0 ? <RunningIcon /> : <Columns3 className="soft" />}
      detail={`Best of ${node.attempts.length} · ${left > 0 ? `${left} still working` : 'Compare them and keep one'}`}
      onOpen={() => showPage({ kind: 'contest', contestId: node.id })}
    />
  )
}

function Part({ title, empty, children }: { title: string; empty: string; children: ReactNode[] }) {
  return (
    <section aria-label={title}>
      <h2>
        {title} {children.length > 0 && <span className="soft">{children.length}</span>}
      </h2>
      {children.length > 0 ? <ul className="card">{children}</ul> : <p className="soft">{empty}</p>}
    </section>
  )
}

export function Overview() {
  const { needsYou, running, ready } = standingOf(useApp(({ threads, approvals }) => ({ threads, approvals })))
  const now = useNow(30_000)
  useEffect(refreshVerdicts, [])
  const entries = (nodes: Node[]) => nodes.map((node) => <Entry key={node.id} node={node} now={now} />)
  return (
    <main className="page">
      <header className="bar row">
        <h1 className="fill">Overview</h1>
        <NotifyControl />
      </header>
      <div className="overview">
        <Part title="Needs you" empty="Nothing is waiting for you.">
          {needsYou.map((thread) => (
            <ThreadEntry key={thread.id} thread={thread} now={now} />
          ))}
        </Part>
        <Part title="Running" empty="Nothing is running. Start a new thread from the sidebar.">
          {entries(running)}
        </Part>
        <Part
          title="Ready to review"
          empty="Finished threads stay here until you have seen them and brought their work home."
        >
          {entries(ready)}
        </Part>
      </div>
    </main>
  )
}
