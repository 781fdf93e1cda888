import { Bell, Columns3 } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure } from '../../connection/calls.ts'
import { useApp, useProject, useRequest } from '../../state/appState.ts'
import { openDialog } from '../../state/dialogs.ts'
import { canLand } from '../../state/threads.ts'
import { type Node, threadsIn } from '../../state/threadTree.ts'
import { showPage, showThread } from '../../state/view.ts'
import { Button } from '../../ui/Button.tsx'
import { useNow } from '../../ui/clock.ts'
import { LineCounts } from '../../ui/diff/Diff.tsx'
import { counted, formatAge } from '../../ui/format.ts'
import { questionOf } from '../approvals/index.ts'
import { refreshVerdicts } from '../receipts/index.ts'
import { standingOf } from './attention.ts'
import { endingOf, NeedsYouIcon, RunningIcon, StateIcon } from './state.tsx'
import './threads.css'

/** A browser has to be asked, and is asked only when the user clicks. */
function NotifyControl() {
  const inBrowser = useApp(({ setup }) => setup.host === 'browser') && 'Notification' in window
  const [permission, setPermission] = useState(() => inBrowser && Notification.permission)
  if (!permission) return null
  if (permission === 'granted') return <small className="soft">Notifications are on</small>
  if (permission === 'denied')
    return <small className="soft">To be notified, allow it in the browser’s site settings</small>
  return (
    <Button onClick={() => showFailure(Notification.requestPermission().then(setPermission))}>
      <Bell />
      Turn on notifications
    </Button>
  )
}

interface RowProps {
  thread: Thread
  icon: ReactNode
  action?: ReactNode
  now: number
  onOpen: () => void
  children: ReactNode
}

function Row({ thread, icon, action, now, onOpen, children }: RowProps) {
  const project = useProject(thread.projectId)?.name
  return (
    <li className="overview-row row gap-0">
      <button type="button" className="fill row" onClick={onOpen}>
        {icon}
        <span className="fill">
          <span className="row">
            <span className="medium clip">{thread.title}</span>
            {thread.unread && <span className="dot accent" />}
          </span>
          <small className="block clip soft">{children}</small>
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
  const request = useRequest(thread.id)
  const { receipt, worktree } = thread
  const running = thread.state === 'running'
  const landable = canLand(thread) && thread.state === 'completed' && !worktree?.landed
  const icon = request ? <NeedsYouIcon /> : <StateIcon thread={thread} />
  const action = landable && (
    <Button aria-label={`Bring home ${thread.title}`} onClick={() => openDialog({ kind: 'land', thread })}>
      Bring home
    </Button>
  )
  return (
    <Row thread={thread} now={now} icon={icon} action={action} onOpen={() => showThread(thread)}>
      {request ? questionOf(request) : running ? progressOf(thread, agents) : endingOf(thread)}{' '}
      {receipt && receipt.added + receipt.removed > 0 && <LineCounts change={receipt} />}
      {worktree && ` · ${worktree.branch}`}
    </Row>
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
  const icon = left > 0 ? <RunningIcon /> : <Columns3 className="soft" />
  return (
    <Row thread={node.thread} now={now} icon={icon} onOpen={() => showPage({ kind: 'contest', contestId: node.id })}>
      Best of {node.attempts.length} · {left > 0 ? `${left} still working` : 'Compare them and keep one'}
    </Row>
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
    <main className="column fill">
      <header className="bar row">
        <h1 className="fill">Overview</h1>
        <NotifyControl />
      </header>
      <div className="overview scrolls">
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
