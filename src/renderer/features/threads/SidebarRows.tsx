import { ChevronRight, Columns3, GitBranch, Pin, TriangleAlert } from 'lucide-react'
import { type ComponentProps, memo, type ReactNode, useDeferredValue, useEffect, useRef } from 'react'
import type { Thread } from '../../../shared/threads.ts'
import type { Node } from '../../state/threadTree.ts'
import { showPage, showThread, useView } from '../../state/view.ts'
import { IconButton } from '../../ui/Button.tsx'
import { LineCounts } from '../../ui/diff/Diff.tsx'
import { counted, formatAge } from '../../ui/format.ts'
import { MenuButton } from '../../ui/Menu.tsx'
import { verdicts } from '../receipts/index.ts'
import { menuOf } from './commands.ts'
import { toggleFold } from './order.ts'
import { landedWording, NeedsYouIcon, RunningIcon, StateIcon } from './state.tsx'

export function SideButton({ className = '', ...props }: ComponentProps<'button'>) {
  return <button type="button" className={`side-row row hoverable ${className}`} {...props} />
}

/** A row's buttons are its siblings, since one button cannot hold another. */
function RowFrame({ depth, children }: { depth: number; children: ReactNode }) {
  return (
    <li className="side-item small-buttons" style={{ marginLeft: depth * 14 }} data-nested={depth > 0}>
      {children}
    </li>
  )
}

function FoldButton({ id, folded, label }: { id: string; folded: boolean; label: string }) {
  return (
    <span className="side-fold">
      <IconButton icon={ChevronRight} label={label} aria-expanded={!folded} onClick={() => toggleFold(id)} />
    </span>
  )
}

interface ContestProps {
  node: Extract<Node, { kind: 'contest' }>
  folded: boolean
  needs: boolean
}

export function ContestRow({ node: { id: contestId, thread, attempts }, folded, needs }: ContestProps) {
  const { title } = thread
  const shown = useView(({ page }) => page?.kind === 'contest' && page.contestId === contestId)
  const running = attempts.some(({ state }) => state === 'running')
  const unread = !running && attempts.some((attempt) => attempt.unread)
  return (
    <RowFrame depth={0}>
      <SideButton aria-current={shown} title={title} onClick={() => showPage({ kind: 'contest', contestId })}>
        {needs ? <NeedsYouIcon /> : running ? <RunningIcon /> : <Columns3 className="soft" />}
        <span className={unread ? 'clip side-unread' : 'clip'}>{title}</span>
        <small className={needs ? 'end warn' : 'end soft'}>{needs ? 'needs you' : `best of ${attempts.length}`}</small>
      </SideButton>
      <FoldButton id={contestId} folded={folded} label={`Attempts at ${title}`} />
    </RowFrame>
  )
}

/** Only plain values beside the thread, so that a row is drawn again only when something of its own changed. */
interface Props {
  thread: Thread
  attempt: number | null
  depth: number
  agents: number
  folded: boolean
  shown: boolean
  needs: 'needs you' | 'agent needs you' | null
  collides: boolean
  now: number
}

function Status({ thread, now }: { thread: Thread; now: number }) {
  const { state, progress, receipt, worktree } = thread
  const verdict = receipt?.verdict
  if (thread.waiting) return 'waiting'
  if (thread.checking) return 'checking'
  if (state === 'running') return progress ? `${progress.done} of ${progress.total}` : 'working'
  if (worktree?.landed) return landedWording[worktree.landed]
  if (state === 'paused') return 'paused'
  // The icon gives the verdict. Only one that calls for action takes room from the title as well.
  if (verdict === 'failing' || verdict === 'stale') return <span className={verdicts[verdict].tone}>{verdict}</span>
  return receipt && receipt.added + receipt.removed > 0 ? (
    <LineCounts change={receipt} />
  ) : (
    formatAge(thread.updatedAt, now)
  )
}

export const ThreadRow = memo(function ThreadRow(props: Props) {
  const { thread, attempt, depth, agents, folded, shown, needs, collides, now } = props
  const { state, receipt, worktree, unread, pinned } = thread
  // The menu costs more than the rest of the row, and only shows under the pointer.
  const painted = useDeferredValue(true, false)
  const button = useRef<HTMLButtonElement>(null)
  useEffect(() => {
    if (shown) button.current?.scrollIntoView({ block: 'nearest' })
  }, [shown])

  const name = attempt === null ? thread.title : `Attempt ${attempt}`
  const description = [
    thread.title,
    state !== 'running' && receipt && verdicts[receipt.verdict].title,
    worktree && `On ${worktree.branch}${worktree.landed ? `, ${landedWording[worktree.landed]}` : ''}`,
    collides && 'Changes the same files as another thread',
    pinned && 'Pinned',
    unread && 'Unread',
  ]
  return (
    <RowFrame depth={depth}>
      <SideButton
        ref={button}
        data-thread={thread.id}
        aria-current={shown}
        title={description.filter(Boolean).join('\n')}
        onClick={() => showThread(thread)}
      >
        {needs ? <NeedsYouIcon /> : <StateIcon thread={thread} />}
        <span className={unread && depth === 0 ? 'clip side-unread' : 'clip'}>
          {name}
          <span className="side-state">
            , {needs ?? (thread.waiting ? 'waiting' : thread.checking ? 'checking' : state)}
          </span>
        </span>
        <span className="side-marks row fixed gap-4 soft">
          {unread && <span className="dot accent" />}
          {collides && <TriangleAlert className="warn" />}
          {pinned && <Pin />}
          {worktree && !worktree.landed && depth === 0 && <GitBranch />}
        </span>
        <small className={needs ? 'side-status warn' : 'side-status soft'} aria-hidden>
          {needs ? 'needs you' : folded ? counted(agents, 'agent') : <Status thread={thread} now={now} />}
        </small>
      </SideButton>
      {agents > 0 && <FoldButton id={thread.id} folded={folded} label={`Agents of ${name}`} />}
      <span className="side-more">
        {painted && <MenuButton label={`Actions for ${name}`} entries={menuOf(thread)} />}
      </span>
    </RowFrame>
  )
})
