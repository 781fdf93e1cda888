import { ArrowDown } from 'lucide-react'
import { type KeyboardEvent, type MouseEvent, type UIEvent, useEffect, useLayoutEffect, useRef } from 'react'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { attempt } from '../../connection/problems.ts'
import { isWorking } from '../../state/threadFacts.ts'
import { threadState, useThread, useThreadLoaded } from '../../state/threadState.ts'
import { IconButton } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Revealed.tsx'
import { loadEarlier } from './earlier.ts'
import { FindBar } from './FindBar.tsx'
import { useFinding } from './finding.ts'
import { useFollowing } from './following.ts'
import { useMarks } from './marks.ts'
import { RowList } from './RowList.tsx'
import './timeline.css'

/** The page before is asked for this far from the top, so that it is there in time. */
const NEAR_TOP_PX = 600

/** A turn that the user starts is shown. One that starts from the queue leaves them reading where they are. */
function useShowNewTurns(threadId: ThreadId, hold: (place: 'end') => void): void {
  const turnId = useThread(threadId, ({ turns }) => turns.at(-1)?.id)
  const running = useThread(threadId, ({ turns }) => turns.at(-1)?.status === 'running')
  const queued = useThread(threadId, ({ queue }) => queue.length > 0)
  const before = useRef({ turnId, queued: false })
  useEffect(() => {
    if (turnId !== before.current.turnId && !before.current.queued) hold('end')
    before.current = { turnId, queued: running ? queued : before.current.queued && queued }
  }, [turnId, running, queued, hold])
}

export function Timeline({ thread }: { thread: Thread }) {
  const loaded = useThreadLoaded(thread.id)
  const empty = useThread(thread.id, ({ items, turns }) => items.length + turns.length === 0)
  const { scrollRef, onScroll, away, hold, settle, letGo } = useFollowing()
  const finding = useFinding(thread.id)
  const { target } = finding
  const paging = useRef(false)

  useShowNewTurns(thread.id, hold)
  useMarks(scrollRef, finding.text, finding.here)
  useLayoutEffect(() => {
    if (!target) return undefined
    hold(target)
    return () => hold(null)
  }, [target, hold])

  function showEarlier(): void {
    if (paging.current || !threadState(thread.id).hasEarlier) return
    paging.current = true
    attempt(loadEarlier(thread.id).finally(() => (paging.current = false)))
  }

  function scrolled(event: UIEvent): void {
    onScroll(event)
    if (event.currentTarget.scrollTop < NEAR_TOP_PX) showEarlier()
  }

  /** What the user opens grows downwards, from where they clicked. */
  function clicked({ target: control, currentTarget: scroller }: MouseEvent): void {
    if (control instanceof Element && scroller.contains(control.closest('[aria-expanded]'))) letGo()
  }

  /** The browser would glide there, and stop short once the rows on the way had their real heights. */
  function pressed(event: KeyboardEvent): void {
    if (event.key !== 'End' || event.target !== event.currentTarget) return
    event.preventDefault()
    hold('end')
  }

  return (
    <div className="timeline">
      <FindBar finding={finding} />
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions */}
      <div
        ref={scrollRef}
        className="timeline-scroller"
        role="log"
        // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex
        tabIndex={0}
        aria-label="Timeline"
        aria-live={away ? 'off' : 'polite'}
        aria-busy={isWorking(thread)}
        onScroll={scrolled}
        onClickCapture={clicked}
        onKeyDown={pressed}
      >
        {loaded && <RowList thread={thread} target={target} onEarlier={showEarlier} onMove={settle} />}
      </div>
      {thread.state === 'new' && empty && (
        <div className="timeline-empty">
          <h2>What should we work on?</h2>
          <p className="soft">
            <Literal text={thread.cwd} />
          </p>
        </div>
      )}
      {away && (
        <div className="timeline-jump">
          <IconButton icon={ArrowDown} label="Jump to the end" onClick={() => hold('end')} />
        </div>
      )}
    </div>
  )
}
