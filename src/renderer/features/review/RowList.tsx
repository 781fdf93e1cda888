import {
  type ComponentProps,
  createContext,
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  use,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import { type CustomItemComponentProps, VList, type VListHandle } from 'virtua'
import type { ChangedFile } from '../../../shared/review.ts'
import { DiffRow } from './DiffRow.tsx'
import { useReadings } from './diffs.ts'
import { followRow, keyOfRow, type Row, rowsOf } from './rows.ts'
import './diff.css'

const LINE_PX = 20
const AHEAD_PX = 300

const PinnedIndex = createContext(-1)

/** The header of the file at the top stays in view. */
function Slot({ index, style, ...props }: CustomItemComponentProps) {
  const pinned = use(PinnedIndex) === index
  return <div {...props} style={pinned ? { ...style, position: 'sticky', top: 0, zIndex: 1 } : style} />
}

interface Props extends Pick<ComponentProps<'div'>, 'id' | 'onKeyDown' | 'aria-label' | 'aria-describedby'> {
  rows: Row[]
  list: RefObject<VListHandle | null>
  /** A row that stays on the page when it is out of view, or -1. */
  kept?: number
  onSee: (files: Set<ChangedFile>) => void
  children: (row: Row) => ReactNode
}

/** Renders only the rows in view, and holds the top one in place when rows come or go above it. */
export function RowList({ rows, list, kept = -1, onSee, onKeyDown, children, ...props }: Props) {
  const [topPath, setTopPath] = useState<string>()
  const top = useRef({ rows, index: 0, offset: 0, atEnd: false })
  /** End was pressed, and the last file is still unread. It can be read before the scrolling has settled. */
  const seekingEnd = useRef(false)
  const pinned = useMemo(
    () => rows.findIndex((row) => row.kind === 'header' && row.file.path === topPath),
    [rows, topPath],
  )

  function look(from: number): void {
    const view = list.current
    if (!view) return
    // A browser may round the offset to just short of the row that was scrolled to.
    const index = view.findItemIndex(from + 1)
    // Whoever went to the end of a file that is still being read wants its real end.
    const unread = rows[index]?.kind === 'waiting' && rows[index].file === rows.at(-1)?.file
    const atEnd = unread && from + view.viewportSize > view.scrollSize - LINE_PX
    top.current = { rows, index, offset: from - view.getItemOffset(index), atEnd }
    setTopPath(rows[index]?.file?.path)
    const seen = rows.slice(index, view.findItemIndex(from + view.viewportSize + AHEAD_PX) + 1)
    onSee(new Set(seen.flatMap(({ file }) => file ?? [])))
  }

  function toEnd(): void {
    seekingEnd.current = rows.findLast(({ kind }) => kind !== 'gap')?.kind === 'waiting'
    list.current?.scrollToIndex(rows.length - 1, { align: 'end' })
  }

  function onKey(event: KeyboardEvent<HTMLDivElement>): void {
    if (event.target !== event.currentTarget) return
    seekingEnd.current = false
    if (event.key !== 'Home' && event.key !== 'End') return onKeyDown?.(event)
    // The browser would glide there, reading files on the way, and stop short once they had their real heights.
    event.preventDefault()
    if (event.key === 'End') toEnd()
    else list.current?.scrollToIndex(0)
  }

  const holdPlace = useEffectEvent((now: Row[]) => {
    const view = list.current
    if (!view || now.length === 0) return
    const { rows: earlier, index, offset, atEnd } = top.current
    if (atEnd || seekingEnd.current) {
      toEnd()
      return look(view.scrollSize - view.viewportSize)
    }
    const moved = view.scrollOffset > 0 ? followRow(earlier, index, now) : index
    if (moved === index) return look(view.scrollOffset)
    view.scrollToIndex(moved, { offset })
    look(view.getItemOffset(moved) + offset)
  })
  useLayoutEffect(() => holdPlace(rows), [rows])

  return (
    <PinnedIndex value={pinned}>
      <VList
        {...props}
        ref={list}
        className="review-rows"
        tabIndex={0}
        data={rows}
        item={Slot}
        itemSize={LINE_PX}
        bufferSize={AHEAD_PX}
        keepMounted={[pinned, kept].filter((index) => index >= 0)}
        onKeyDown={onKey}
        onScroll={look}
        onResize={() => look(list.current?.scrollOffset ?? 0)}
      >
        {(row) => <div key={keyOfRow(row)}>{children(row)}</div>}
      </VList>
    </PinnedIndex>
  )
}

interface ListProps {
  files: ChangedFile[]
  /** It draws only the rows in view, so it has no height of its own. */
  height: number | string
}

/** Diffs to read in a dialog. */
export function DiffList({ files, height }: ListProps) {
  const list = useRef<VListHandle>(null)
  const { readings, want, retry } = useReadings()
  const rows = useMemo(() => rowsOf(files, readings, false, []), [files, readings])
  return (
    <div className="review-preview box column" style={{ height }}>
      <RowList rows={rows} list={list} onSee={want}>
        {(row) => row.kind !== 'comment' && <DiffRow row={row} onRetry={retry} />}
      </RowList>
    </div>
  )
}
