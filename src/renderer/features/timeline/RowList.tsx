import { useEffectEvent, useLayoutEffect, useMemo, useState } from 'react'
import { Virtualizer } from 'virtua'
import type { Thread } from '../../../shared/threads.ts'
import { OpenScope, unfoldAll } from '../../state/opened.ts'
import { useThread } from '../../state/threadState.ts'
import { Button } from '../../ui/Button.tsx'
import type { Target } from './following.ts'
import { foldScope, ReadsFold } from './ReadsFold.tsx'
import { itemsOf, type Row, rowsOf } from './rows.ts'
import { TimelineItem } from './TimelineItem.tsx'
import { TurnEnding } from './TurnEnding.tsx'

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

export function RowList({ thread, target, onEarlier, onMove }: Props) {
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
            className="timeline-row"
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
