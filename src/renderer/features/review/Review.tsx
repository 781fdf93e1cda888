import { useId, useMemo, useRef } from 'react'
import type { VListHandle } from 'virtua'
import type { ThreadId } from '../../../shared/ids.ts'
import type { ChangedFile, ChangeScope } from '../../../shared/review.ts'
import { call } from '../../connection/engine.ts'
import { attempt } from '../../connection/problems.ts'
import { openInEditor } from '../../state/terminalPane.ts'
import { CommentCard } from './CommentCard.tsx'
import { usePending } from './comments.ts'
import { type Controls, DiffRow } from './DiffRow.tsx'
import { useReadings } from './diffs.ts'
import { FileList } from './FileList.tsx'
import { addNotice } from './notices.ts'
import { RowList } from './RowList.tsx'
import { rowsOf } from './rows.ts'
import { useSelection } from './selection.ts'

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

  const openAt = (path: string, line: number) => attempt(openInEditor(threadId, path, line))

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
        <span className="review-actions">
          {file.content !== 'uncaptured' && (
            <button
              type="button"
              aria-label={`Revert ${what}`}
              // The second click of a double click would land on whatever has moved up.
              onClick={({ detail }) => detail < 2 && attempt(revert(file, first?.hunk ?? null))}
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
