import { type KeyboardEvent, type RefObject, useId, useMemo, useRef, useState } from 'react'
import type { VListHandle } from 'virtua'
import type { ThreadId } from '../../../shared/ids.ts'
import type { ChangedFile, ChangeScope } from '../../../shared/review.ts'
import { showFailure, call } from '../../connection/calls.ts'
import { openInEditor } from '../../state/terminalPane.ts'
import type { Line } from '../../ui/diff/lines.ts'
import { commentOn, rangeOf } from './comment.ts'
import { CommentCard } from './CommentCard.tsx'
import { openComment, stretchComment, usePending } from './comments.ts'
import { type Controls, DiffRow } from './DiffRow.tsx'
import { type Reading, useReadings } from './diffs.ts'
import { FileList } from './FileLabel.tsx'
import { addNotice } from './Footer.tsx'
import { RowList } from './RowList.tsx'
import { holds, type Row, rowsOf } from './rows.ts'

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
function useSelection(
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

interface Props {
  threadId: ThreadId
  scope: ChangeScope
  files: ChangedFile[]
  split: boolean
  listed: boolean
}

/** The diffs of a list, with all that the user can do to them. */
export function Review({ threadId, scope, files, split, listed }: Props) {
  const id = useId()
  const list = useRef<VListHandle>(null)
  const { readings, want, retry } = useReadings()
  const saved = usePending(threadId, (pending) => pending.saved)
  const open = usePending(threadId, (pending) => pending.open)
  const rows = useMemo(() => {
    const comments = open && !saved.some((comment) => comment.id === open.id) ? [...saved, open] : saved
    return rowsOf(files, readings, split, comments)
  }, [files, readings, split, saved, open])
  const editorRow = useMemo(() => (open ? rows.findIndex(({ name }) => name === open.id) : -1), [rows, open])

  const openAt = (path: string, line: number) => showFailure(openInEditor(threadId, path, line))

  async function revert({ id: fileId, path }: ChangedFile, hunk: number | null): Promise<void> {
    const revertId = await call('changes/revert', { threadId, scope, fileId, hunk })
    addNotice({ kind: 'reverted', threadId, revertId, path, whole: hunk === null })
  }

  const { onKeyDown, ...choosing } = useSelection(threadId, rows, list, openAt)
  const controls: Controls = {
    ...choosing,
    actions(file, lines, first) {
      const what = first ? `hunk from line ${first.after} of ${file.path}` : file.path
      const firstChange = () => lines.find(({ index, sign }) => index >= (first?.index ?? 0) && sign !== ' ')
      return (
        <span className="review-actions small soft end">
          {file.content !== 'uncaptured' && (
            <button
              type="button"
              aria-label={`Revert ${what}`}
              // The second click of a double click would land on whatever has moved up.
              onClick={({ detail }) => detail < 2 && showFailure(revert(file, first?.hunk ?? null))}
            >
              {first ? 'Revert hunk' : 'Revert'}
            </button>
          )}
          {file.kind !== 'delete' && (
            <button
              type="button"
              aria-label={`Open ${what}`}
              onClick={() => openAt(file.path, firstChange()?.after ?? 1)}
            >
              Open
            </button>
          )}
        </span>
      )
    },
  }

  const jump = (to: ChangedFile) => list.current?.scrollToIndex(rows.findIndex(({ file }) => file === to))
  const focusDiff = () => document.getElementById(id)?.focus()
  if (rows.length === 0) return null
  return (
    <>
      {listed && files.length > 1 && <FileList files={files} onJump={jump} />}
      <div className="review-diff">
        <RowList
          id={id}
          aria-label="Diff"
          aria-describedby={`${id}-keys`}
          rows={rows}
          list={list}
          kept={editorRow}
          onSee={want}
          onKeyDown={onKeyDown}
        >
          {(row) =>
            row.kind === 'comment' ? (
              <CommentCard threadId={threadId} row={row} onDone={focusDiff} />
            ) : (
              <DiffRow row={row} controls={controls} onRetry={retry} />
            )
          }
        </RowList>
        <small id={`${id}-keys`} className="review-keys soft clip">
          <kbd>↑</kbd> <kbd>↓</kbd> choose a line, <kbd>Shift</kbd> several · <kbd>C</kbd> comment · <kbd>O</kbd> open
        </small>
      </div>
    </>
  )
}
