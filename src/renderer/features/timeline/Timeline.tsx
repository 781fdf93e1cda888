import { ArrowDown } from 'lucide-react'
import {
  type KeyboardEvent,
  type MouseEvent,
  type UIEvent,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import { Virtualizer } from 'virtua'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Thread } from '../../../shared/threads.ts'
import { showFailure } from '../../connection/calls.ts'
import { OpenScope, unfoldAll } from '../../state/opened.ts'
import { isWorking } from '../../state/threads.ts'
import { loadEarlier, threadState, useThread, useThreadLoaded } from '../../state/threadState.ts'
import { Button, IconButton } from '../../ui/Button.tsx'
import { Literal } from '../../ui/Literal.tsx'
import { FindBar, useFinding } from './FindBar.tsx'
import { type Target, useFollowing } from './following.ts'
import { foldScope, ReadsFold, TimelineItem } from './ItemRow.tsx'
import { useMarks } from './marks.ts'
import { itemsOf, type Row, rowsOf } from './rows.ts'
import { TurnEnding } from './TurnEnding.tsx'
import './timeline.css'

/** A thread with no more rows is wholly on the page, where it can be selected and read out as one text. */
const SHORT_THREAD_ROWS = 150
const AHEAD_PX = 800
const USUAL_ROW_PX = 40
const MARGIN_PX = 8

interface Props {
  thread: Thread
  target: Target | null
  onEarlier: () => void
  /** Rows came, went or changed their height. */
  onMove: () => void
}

/** Whether the latest change of the rows was at their start. */
function useShift(rows: Row[], first: number | undefined): boolean {
  const [seen, setSeen] = useState({ rows, first, shift: false })
  if (seen.rows === rows) return seen.shift
  const shift = seen.first !== undefined && seen.first !== first
  setSeen({ rows, first, shift })
  return shift
}

function RowList({ thread, target, onEarlier, onMove }: Props) {
  const items = useThread(thread.id, (state) => state.items)
  const turns = useThread(thread.id, (state) => state.turns)
  const hasEarlier = useThread(thread.id, (state) => state.hasEarlier)
  const rows = useMemo(() => rowsOf(items, turns, hasEarlier), [items, turns, hasEarlier])
  const plan = useMemo(() => items.findLast(({ body }) => body.type === 'todo_list'), [items])
  const shift = useShift(rows, items[0]?.position)
  // The row that was last used may hold the focus or a dialog.
  const [used, setUsed] = useState<string>()

  const sought = useMemo(
    () => (target ? rows.findIndex((row) => itemsOf(row).some(({ position }) => position === target.position)) : -1),
    [rows, target],
  )
  const kept = useMemo(() => {
    if (rows.length <= SHORT_THREAD_ROWS) return [...rows.keys()]
    return [sought, rows.findLastIndex(({ key }) => key === used)].filter((index) => index >= 0)
  }, [rows, sought, used])

  const unfold = useEffectEvent(({ position }: Target) => {
    const row = rows[sought]
    if (row?.kind === 'reads') unfoldAll(foldScope(row.items))
    for (const item of row ? itemsOf(row) : []) if (item.position === position) unfoldAll(item.id)
  })
  useLayoutEffect(() => {
    if (target) unfold(target)
  }, [target])
  useLayoutEffect(onMove, [onMove, rows])

  function content(row: Row) {
    switch (row.kind) {
      case 'earlier':
        return (
          <Button look="quiet" onClick={onEarlier}>
            Show earlier
          </Button>
        )
      case 'item':
        return (
          <TimelineItem
            threadId={thread.id}
            item={row.item}
            currentPlan={row.item === plan}
            opensTurn={row.opensTurn}
          />
        )
      case 'reads':
        return <ReadsFold threadId={thread.id} items={row.items} />
      case 'ending':
        return (
          <OpenScope value={row.turn.id}>
            <TurnEnding thread={thread} turn={row.turn} latest={row.latest} />
          </OpenScope>
        )
    }
  }

  return (
    <>
      <div style={{ height: MARGIN_PX }} />
      <Virtualizer
        data={rows}
        shift={shift}
        keepMounted={kept}
        startMargin={MARGIN_PX}
        itemSize={USUAL_ROW_PX}
        bufferSize={AHEAD_PX}
        onResize={onMove}
      >
        {(row, index) => (
          <div
            key={row.key}
            className="timeline-row column"
            aria-current={index === sought || undefined}
            onFocus={() => setUsed(row.key)}
          >
            {content(row)}
          </div>
        )}
      </Virtualizer>
      <div style={{ height: 2 * MARGIN_PX }} />
    </>
  )
}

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
    showFailure(loadEarlier(thread.id).finally(() => (paging.current = false)))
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
        className="timeline-scroller scrolls"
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
        <div className="timeline-jump floating raised">
          <IconButton icon={ArrowDown} label="Jump to the end" onClick={() => hold('end')} />
        </div>
      )}
    </div>
  )
}
