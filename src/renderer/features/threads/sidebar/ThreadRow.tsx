import { GitBranch, Pin, TriangleAlert } from 'lucide-react'
import { memo, useDeferredValue, useEffect, useRef } from 'react'
import type { Thread } from '../../../../shared/threads.ts'
import { showThread } from '../../../state/view.ts'
import { LineCounts } from '../../../ui/LineCounts.tsx'
import { MenuButton } from '../../../ui/Menu.tsx'
import { counted } from '../../../ui/numbers.ts'
import { formatAge } from '../../../ui/time.ts'
import { verdicts } from '../../receipts/index.ts'
import { NeedsYouIcon, StateIcon } from '../StateIcon.tsx'
import { landedWording } from '../wording.ts'
import { FoldButton, RowFrame } from './RowFrame.tsx'
import { menuOf } from './threadMenu.ts'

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

function Aside({ thread, now }: { thread: Thread; now: number }) {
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
      <button
        ref={button}
        type="button"
        className="side-row"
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
        <span className="side-marks">
          {unread && <span className="unread-dot" />}
          {collides && <TriangleAlert className="warn" />}
          {pinned && <Pin />}
          {worktree && !worktree.landed && depth === 0 && <GitBranch />}
        </span>
        <small className={needs ? 'side-aside warn' : 'side-aside soft'} aria-hidden>
          {needs ? 'needs you' : folded ? counted(agents, 'agent') : <Aside thread={thread} now={now} />}
        </small>
      </button>
      {agents > 0 && <FoldButton id={thread.id} folded={folded} label={`Agents of ${name}`} />}
      <span className="side-more">
        {painted && <MenuButton label={`Actions for ${name}`} entries={menuOf(thread)} />}
      </span>
    </RowFrame>
  )
})
