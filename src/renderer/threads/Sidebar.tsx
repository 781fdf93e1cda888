import { FolderOpen, FolderPlus, Settings, SquarePen } from 'lucide-react'
import { useEffect } from 'react'
import { useApp } from '../connection/appState.ts'
import { chooseFolder } from '../folders/choosing.ts'
import { showSettings, showThread, useShownThreadId, useView } from '../shell/view.ts'
import { useNow } from '../ui/clock.ts'
import { attempt } from '../ui/problems.ts'
import { newThread } from './actions.ts'
import { ProjectGroup } from './ProjectGroup.tsx'
import { NeedsYouIcon } from './ThreadRow.tsx'
import './sidebar.css'

/** Pinned, because the waiting thread's own row may be scrolled out of sight. */
function WaitingElsewhere() {
  const shownId = useShownThreadId()
  const waiting = useApp(({ threads, approvals }) =>
    threads.filter(({ id }) => approvals.some(({ threadId }) => threadId === id)),
  )
  useEffect(() => {
    document.title = waiting.length > 0 ? `(${waiting.length}) Warrant` : 'Warrant'
  }, [waiting.length])

  const elsewhere = waiting.filter(({ id }) => id !== shownId)
  const oldest = elsewhere.at(-1)
  if (!oldest) return null
  return (
    <button type="button" className="side-row side-waiting warn" onClick={() => showThread(oldest)}>
      <NeedsYouIcon />
      {elsewhere.length === 1 ? '1 thread is' : `${elsewhere.length} threads are`} waiting for you
    </button>
  )
}

export function Sidebar() {
  const projects = useApp((app) => app.projects)
  const sandbox = useApp(({ setup }) => setup.sandbox.state)
  const { selected, page } = useView()
  const now = useNow(30_000)
  const current = projects.find(({ id }) => id === selected?.projectId) ?? projects[0]
  return (
    <nav className="sidebar" aria-label="Threads">
      {current && (
        <button type="button" className="side-row" onClick={() => attempt(newThread(current.id))}>
          <SquarePen />
          <b>New thread</b>
        </button>
      )}
      <div className="side-projects">
        {projects.map((project) => (
          <ProjectGroup key={project.id} project={project} now={now} />
        ))}
        {!current && <p className="side-empty soft">Your projects and their threads will be listed here.</p>}
      </div>
      <WaitingElsewhere />
      <button type="button" className="side-row soft" onClick={() => chooseFolder({ create: false })}>
        <FolderOpen />
        Open folder…
      </button>
      <button type="button" className="side-row soft" onClick={() => chooseFolder({ create: true })}>
        <FolderPlus />
        New folder…
      </button>
      <button
        type="button"
        className="side-row soft"
        aria-current={page?.kind === 'settings'}
        onClick={() => showSettings(true)}
      >
        <Settings />
        Settings
        <small className={sandbox === 'on' ? 'end good' : 'end warn'}>Sandbox {sandbox}</small>
      </button>
    </nav>
  )
}
