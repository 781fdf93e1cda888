import { useMemo, useRef } from 'react'
import type { VListHandle } from 'virtua'
import type { ChangedFile } from '../../../shared/review.ts'
import { DiffRow } from './DiffRow.tsx'
import { useReadings } from './diffs.ts'
import { RowList } from './RowList.tsx'
import { rowsOf } from './rows.ts'

interface Props {
  files: ChangedFile[]
  /** It draws only the rows in view, so it has no height of its own. */
  height: number | string
}

/** Diffs to read in a dialog. */
export function DiffList({ files, height }: Props) {
  const list = useRef<VListHandle>(null)
  const { readings, want, retry } = useReadings()
  const rows = useMemo(() => rowsOf(files, readings, false, []), [files, readings])
  return (
    <div className="review-preview" style={{ height }}>
      <RowList rows={rows} list={list} onSee={want}>
        {(row) => row.kind !== 'comment' && <DiffRow row={row} onRetry={retry} />}
      </RowList>
    </div>
  )
}
