import { type KeyboardEvent, type RefObject, useRef, useState } from 'react'
import type { VListHandle } from 'virtua'
import type { ThreadId } from '../../../shared/ids.ts'
import type { Line } from '../../ui/diff/lines.ts'
import { commentOn, rangeOf } from './comment.ts'
import { openComment, stretchComment } from './comments.ts'
import type { Controls } from './DiffRow.tsx'
import type { Reading } from './diffs.ts'
import { holds, type Row } from './rows.ts'

/** Lines of one hunk, from where the user began to where they are. */
interface Selection {
  reading: Reading
  anchor: Line
  head: Line
}

/** The pinned header covers about two rows. */
const COVERED_ROWS = 2

function linesIn({ reading, anchor, head }: Selection): Line[] {
  return reading.lines.slice(Math.min(anchor.index, head.index), Math.max(anchor.index, head.index) + 1)
}

/** Choosing lines to comment on or to open, with the pointer or the keyboard. */
export function useSelection(
  threadId: ThreadId,
  rows: Row[],
  list: RefObject<VListHandle | null>,
  openAt: (path: string, line: number) => void,
) {
  const [selection, setSelection] = useState<Selection | null>(null)
  const dragging = useRef(false)

  function select(reading: Reading, head: Line, extend: boolean): Selection {
    const joins = extend && selection?.reading === reading && selection.anchor.hunk === head.hunk
    const next = { reading, anchor: joins ? selection.anchor : head, head }
    setSelection(next)
    return next
  }

  const commentOf = (chosen: Selection) => commentOn(chosen.reading.file.path, linesIn(chosen))

  function move(view: VListHandle, step: 1 | -1, extend: boolean): void {
    const top = view.findItemIndex(view.scrollOffset)
    const at = selection ? rows.findIndex((row) => holds(row, selection.head)) : -1
    const inView = selection && at >= top && at <= view.findItemIndex(view.scrollOffset + view.viewportSize) + 1
    const neighbour = inView ? selection.reading.lines[selection.head.index + step] : undefined
    if (extend && inView && neighbour?.hunk !== selection.head.hunk) return

    const isStop = (row: Row) => (neighbour ? holds(row, neighbour) : row.kind === 'lines' || row.kind === 'waiting')
    const from = neighbour ? -1 : inView ? at : top
    const index =
      step < 0 && inView && !neighbour
        ? rows.findLastIndex((row, nth) => nth < from && isStop(row))
        : rows.findIndex((row, nth) => nth > from && isStop(row))
    const row = rows[index]
    if (!row) return
    view.scrollToIndex(index - COVERED_ROWS <= top ? Math.max(0, index - COVERED_ROWS) : index, { align: 'nearest' })
    if (row.kind !== 'lines') return
    const line = neighbour ?? row.cells.find((cell) => cell !== null)
    if (line) select(row.reading, line, extend)
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event
    if (ctrlKey || metaKey || altKey || !list.current) return
    if (key === 'ArrowDown' || key === 'ArrowUp') move(list.current, key === 'ArrowDown' ? 1 : -1, shiftKey)
    else if (selection && (key === 'c' || key === 'Enter')) openComment(threadId, commentOf(selection))
    else if (selection && key === 'o') openAt(selection.reading.file.path, selection.head.after)
    else if (selection && key === 'Escape') setSelection(null)
    else return
    event.preventDefault()
  }

  const gutter: Controls['gutter'] = (reading, line) => ({
    'aria-label': `Comment on ${rangeOf(commentOn(reading.file.path, [line]))}`,
    title: 'Comment. Drag or Shift-click for several lines',
    onPointerDown({ button, shiftKey }) {
      if (button !== 0 || shiftKey) return
      select(reading, line, false)
      dragging.current = true
      addEventListener('pointerup', () => (dragging.current = false), { once: true })
    },
    onPointerEnter() {
      if (dragging.current) select(reading, line, true)
    },
    onPointerUp() {
      if (dragging.current && selection && selection.anchor !== line) openComment(threadId, commentOf(selection))
    },
    onClick({ shiftKey }) {
      const comment = commentOf(select(reading, line, shiftKey))
      if (shiftKey) stretchComment(threadId, comment)
      else openComment(threadId, comment)
    },
  })

  const isSelected: Controls['isSelected'] = (reading, { index }) =>
    selection?.reading === reading && (index - selection.anchor.index) * (index - selection.head.index) <= 0

  return { onKeyDown, gutter, isSelected }
}
