import { Archive, FolderSearch, Plus } from 'lucide-react'
import { memo, type SyntheticEvent, useDeferredValue, useMemo, useRef, useState } from 'react'
import type { Project } from '../../../../shared/threads.ts'
import { attempt } from '../../../connection/problems.ts'
import { useApp } from '../../../state/appState.ts'
import { openDialog } from '../../../state/dialogs.ts'
import { loadOlderThreads, useHasOlder } from '../../../state/paging.ts'
import { newThread } from '../../../state/threadActions.ts'
import { rowsOf, threadsIn, treeOf } from '../../../state/threadTree.ts'
import { useShownThreadId } from '../../../state/view.ts'
import { IconButton } from '../../../ui/Button.tsx'
import { ContextMenu } from '../../../ui/Menu.tsx'
import { useSeen } from '../../../ui/seen.ts'
import { offerRelink, accessTo, accessWording } from '../../access/index.ts'
import { useFolds } from '../order.ts'
import { ContestRow } from './ContestRow.tsx'
import { menuOf } from './threadMenu.ts'
import { ThreadRow } from './ThreadRow.tsx'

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
      <ContestRow
        key={node.id}
        contestId={node.id}
        title={node.thread.title}
        attempts={node.attempts}
        folded={folded}
        needs={asksBelow}
      />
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
        className="side-list"
        onContextMenuCapture={aim}
        onTouchStartCapture={aim}
        style={drawn.length < rows.length ? { height: rows.length * ROW_PX - 1 } : undefined}
      >
        {items}
      </ul>
    </ContextMenu>
  )
}

export const ProjectGroup = memo(function ProjectGroup({ project, now, first }: Props) {
  const access = useApp((app) => accessTo(project, app))
  const missing = useApp((app) => app.missing.includes(project.id))
  const hasOlder = useHasOlder(project.id)
  return (
    <section className="project" aria-label={project.name}>
      <div className="project-heading row">
        <h2 className="clip" title={project.path}>
          {project.name}
        </h2>
        {project.scripted && <span className="accent">scripted</span>}
        <span className={access ? 'end' : 'end bad'}>{access ? accessWording[access] : 'revoked'}</span>
        <IconButton
          icon={Archive}
          label={`Archived threads of ${project.name}`}
          onClick={() => openDialog({ kind: 'archived', project })}
        />
        <IconButton
          icon={Plus}
          label={`New thread in ${project.name}`}
          onClick={() => attempt(newThread(project.id))}
        />
      </div>
      {missing && (
        <button type="button" className="side-row side-waiting warn" onClick={() => offerRelink(project)}>
          <FolderSearch />
          <span className="clip">Folder not found. Relink…</span>
        </button>
      )}
      <Rows project={project} now={now} first={first} />
      {hasOlder && (
        <button type="button" className="side-row soft" onClick={() => attempt(loadOlderThreads(project.id))}>
          Show older
        </button>
      )}
    </section>
  )
})
