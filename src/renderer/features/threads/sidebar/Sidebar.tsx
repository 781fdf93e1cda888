import { FolderOpen, FolderPlus, LayoutList, Search, Settings, SquarePen } from 'lucide-react'
import { attempt } from '../../../connection/problems.ts'
import { useApp } from '../../../state/appState.ts'
import { openDialog } from '../../../state/dialogs.ts'
import { chooseFolder } from '../../../state/folderChoice.ts'
import { newThread } from '../../../state/threadActions.ts'
import { showPage, showSettings, showThread, useView } from '../../../state/view.ts'
import { useNow } from '../../../ui/clock.ts'
import { withKeys } from '../../../ui/keyboard/keyboard.ts'
import { Keys } from '../../../ui/keyboard/Keys.tsx'
import { useBadgeCount } from '../overview/notifications.ts'
import { NeedsYouIcon } from '../StateIcon.tsx'
import { ProjectGroup } from './ProjectGroup.tsx'
import { useAskingElsewhere, useCurrentProject } from './threadCommands.ts'
import './sidebar.css'

/** Pinned, because the waiting thread's own row may be scrolled out of sight. */
function WaitingElsewhere() {
  const elsewhere = useAskingElsewhere()
  const [first] = elsewhere
  if (!first) return null
  return (
    <button type="button" className="side-row side-waiting warn" onClick={() => showThread(first)}>
      <NeedsYouIcon />
      <span className="clip">
        {elsewhere.length === 1 ? '1 thread is' : `${elsewhere.length} threads are`} waiting for you
      </span>
    </button>
  )
}

function OverviewButton() {
  const shown = useView(({ page }) => page?.kind === 'overview')
  const count = useBadgeCount()
  return (
    <button
      type="button"
      className="side-row soft"
      aria-current={shown}
      title={withKeys('What needs you, is running, or is ready to review', 'overview')}
      onClick={() => showPage({ kind: 'overview' })}
    >
      <LayoutList />
      Overview
      {count > 0 && <small className="end accent">{count}</small>}
    </button>
  )
}

export function Sidebar() {
  const projects = useApp((app) => app.projects)
  const sandbox = useApp(({ setup }) => setup.sandbox.state)
  const settingsOpen = useView(({ page }) => page?.kind === 'settings')
  const current = useCurrentProject()
  const now = useNow(30_000)
  return (
    <nav className="sidebar" aria-label="Threads">
      {current && (
        <>
          <button
            type="button"
            className="side-row"
            title={withKeys(`In ${current.name}`, 'thread/new')}
            onClick={() => attempt(newThread(current.id))}
          >
            <SquarePen />
            <b>New thread</b>
            <Keys command="thread/new" />
          </button>
          <button
            type="button"
            className="side-row soft"
            title={withKeys('Search all threads', 'history/search')}
            onClick={() => openDialog({ kind: 'search' })}
          >
            <Search />
            Search
            <Keys command="history/search" />
          </button>
          <OverviewButton />
        </>
      )}
      <div className="side-projects">
        {projects.map((project, index) => (
          <ProjectGroup key={project.id} project={project} now={now} first={index === 0} />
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
      <button type="button" className="side-row soft" aria-current={settingsOpen} onClick={() => showSettings(true)}>
        <Settings />
        Settings
        <small className={sandbox === 'on' ? 'end good' : 'end warn'}>Sandbox {sandbox}</small>
      </button>
    </nav>
  )
}
