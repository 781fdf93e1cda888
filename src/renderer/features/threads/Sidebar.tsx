import {
  Archive,
  FolderOpen,
  FolderPlus,
  FolderSearch,
  LayoutList,
  Plus,
  Search,
  Settings,
  SquarePen,
} from 'lucide-react'
import {
  memo,
  type RefObject,
  type SyntheticEvent,
  useDeferredValue,
  useEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import type { CommandId } from '../../../shared/commands.ts'
import type { Project } from '../../../shared/threads.ts'
import { showFailure } from '../../connection/calls.ts'
import { useApp } from '../../state/appState.ts'
import { runCommand } from '../../state/commands.ts'
import { chooseFolder, openDialog } from '../../state/dialogs.ts'
import { loadOlderThreads, useHasOlder } from '../../state/paging.ts'
import { newThread } from '../../state/threads.ts'
import { rowsOf, threadsIn, treeOf } from '../../state/threadTree.ts'
import { showPage, showThread, useShownThreadId, useView } from '../../state/view.ts'
import { IconButton } from '../../ui/Button.tsx'
import { useNow } from '../../ui/clock.ts'
import { Keys, withKeys } from '../../ui/keyboard.tsx'
import { ContextMenu } from '../../ui/Menu.tsx'
import { accessWording, offerRelink, useAccess } from '../access/index.ts'
import { menuOf, useAskingElsewhere, useCurrentProject } from './commands.ts'
import { useBadgeCount } from './notifications.ts'
import { useFolds } from './order.ts'
import { ContestRow, SideButton, ThreadRow } from './SidebarRows.tsx'
import { NeedsYouIcon } from './state.tsx'
import './sidebar.css'

/** Turns true once the element has come into view, and stays so. */
function useSeen(element: RefObject<Element | null>): boolean {
  const [seen, setSeen] = useState(false)
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setSeen(true)
    })
    if (element.current && !seen) observer.observe(element.current)
    return () => observer.disconnect()
  }, [element, seen])
  return seen
}

/** A row's height and the gap below it. */
const ROW_PX = 31
const FEW_ROWS = 5
/** Enough to fill the window, for its first paint. */
const FIRST_ROWS = 24

interface Props {
  project: Project
  now: number
  /** It heads the sidebar. */
  first: boolean
}

function Rows({ project, now, first }: Props) {
  const threads = useApp((app) => app.threads.filter(({ projectId }) => projectId === project.id))
  const { approvals, collisions } = useApp((app) => ({ approvals: app.approvals, collisions: app.collisions }))
  const asking = useMemo(() => new Set(approvals.map(({ threadId }) => threadId)), [approvals])
  const colliding = useMemo(() => new Set(collisions.flatMap((collision) => collision.threads)), [collisions])
  const folds = useFolds()
  const shownId = useShownThreadId()
  const [aimedId, setAimedId] = useState<string>()
  const aimedAt = threads.find(({ id }) => id === aimedId)
  const list = useRef<HTMLUListElement>(null)
  const rows = rowsOf(treeOf(threads), folds)
  // Ten projects have hundreds of rows, so a list only keeps its place until it is scrolled to.
  const wanted = useSeen(list) || first || rows.length <= FEW_ROWS || threads.some(({ id }) => id === shownId)
  const most = useDeferredValue(Infinity, FIRST_ROWS)
  const drawn = wanted ? rows.slice(0, most) : []

  /** One menu serves the whole list. A right click or a long touch opens it, and only on a thread's row. */
  function aim(event: SyntheticEvent): void {
    const id = event.target instanceof Element && event.target.closest('[data-thread]')?.getAttribute('data-thread')
    if (id) setAimedId(id)
    else event.stopPropagation()
  }

  const items = drawn.map(({ node, depth }) => {
    const folded = folds[node.id] === true && node.below.length > 0
    const asksBelow = node.below.flatMap(threadsIn).some(({ id }) => asking.has(id))
    return node.kind === 'contest' ? (
      <ContestRow key={node.id} node={node} folded={folded} needs={asksBelow} />
    ) : (
      <ThreadRow
        key={node.id}
        thread={node.thread}
        attempt={node.attempt}
        depth={depth}
        agents={node.below.length}
        folded={folded}
        shown={node.id === shownId}
        needs={asking.has(node.id) ? 'needs you' : asksBelow ? 'agent needs you' : null}
        collides={colliding.has(node.id)}
        now={now}
      />
    )
  })
  return (
    <ContextMenu entries={aimedAt ? menuOf(aimedAt) : []}>
      <ul
        ref={list}
        className="side-list grid"
        onContextMenuCapture={aim}
        onTouchStartCapture={aim}
        style={drawn.length < rows.length ? { height: rows.length * ROW_PX - 1 } : undefined}
      >
        {items}
      </ul>
    </ContextMenu>
  )
}

const ProjectGroup = memo(function ProjectGroup({ project, now, first }: Props) {
  const access = useAccess(project)
  const missing = useApp((app) => app.missing.includes(project.id))
  const hasOlder = useHasOlder(project.id)
  const showArchived = () => openDialog({ kind: 'archived', project })
  const addThread = () => showFailure(newThread(project.id))
  return (
    <section className="project column" aria-label={project.name}>
      <div className="project-heading small row gap-6 soft">
        <h2 className="clip" title={project.path}>
          {project.name}
        </h2>
        {project.scripted && <span className="accent">scripted</span>}
        <span className={access ? 'end' : 'end bad'}>{access ? accessWording[access] : 'revoked'}</span>
        <IconButton icon={Archive} label={`Archived threads of ${project.name}`} onClick={showArchived} />
        <IconButton icon={Plus} label={`New thread in ${project.name}`} onClick={addThread} />
      </div>
      {missing && (
        <SideButton className="side-waiting tinted warn" onClick={() => offerRelink(project)}>
          <FolderSearch />
          <span className="clip">Folder not found. Relink…</span>
        </SideButton>
      )}
      <Rows project={project} now={now} first={first} />
      {hasOlder && (
        <SideButton className="soft" onClick={() => showFailure(loadOlderThreads(project.id))}>
          Show older
        </SideButton>
      )}
    </section>
  )
})

/** Pinned, because the waiting thread's own row may be scrolled out of sight. */
function WaitingElsewhere() {
  const elsewhere = useAskingElsewhere()
  const [first] = elsewhere
  if (!first) return null
  return (
    <SideButton className="side-waiting tinted warn" onClick={() => showThread(first)}>
      <NeedsYouIcon />
      <span className="clip">
        {elsewhere.length === 1 ? '1 thread is' : `${elsewhere.length} threads are`} waiting for you
      </span>
    </SideButton>
  )
}

function Shortcuts({ project }: { project: Project }) {
  const shown = useView(({ page }) => page?.kind === 'overview')
  const count = useBadgeCount()
  const runs = (command: CommandId, title: string) => ({
    title: withKeys(title, command),
    onClick: () => runCommand(command),
  })
  return (
    <>
      <SideButton {...runs('thread/new', `In ${project.name}`)}>
        <SquarePen />
        <b>New thread</b>
        <Keys command="thread/new" />
      </SideButton>
      <SideButton className="soft" {...runs('history/search', 'Search all threads')}>
        <Search />
        Search
        <Keys command="history/search" />
      </SideButton>
      <SideButton
        className="soft"
        aria-current={shown}
        title={withKeys('What needs you, is running, or is ready to review', 'overview')}
        onClick={() => showPage({ kind: 'overview' })}
      >
        <LayoutList />
        Overview
        {count > 0 && <small className="end accent">{count}</small>}
      </SideButton>
    </>
  )
}

export function Sidebar() {
  const projects = useApp((app) => app.projects)
  const sandbox = useApp(({ setup }) => setup.sandbox.state)
  const settingsOpen = useView(({ page }) => page?.kind === 'settings')
  const current = useCurrentProject()
  const now = useNow(30_000)
  return (
    <nav className="sidebar column fill" aria-label="Threads">
      {current && <Shortcuts project={current} />}
      <div className="side-projects fill scrolls">
        {projects.map((project, index) => (
          <ProjectGroup key={project.id} project={project} now={now} first={index === 0} />
        ))}
        {!current && <p className="side-empty soft">Your projects and their threads will be listed here.</p>}
      </div>
      <WaitingElsewhere />
      <SideButton className="soft" onClick={() => chooseFolder({ create: false })}>
        <FolderOpen />
        Open folder…
      </SideButton>
      <SideButton className="soft" onClick={() => chooseFolder({ create: true })}>
        <FolderPlus />
        New folder…
      </SideButton>
      <SideButton className="soft" aria-current={settingsOpen} onClick={() => showPage({ kind: 'settings' })}>
        <Settings />
        Settings
        <small className={sandbox === 'on' ? 'end good' : 'end warn'}>Sandbox {sandbox}</small>
      </SideButton>
    </nav>
  )
}
