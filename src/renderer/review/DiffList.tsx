import { useMemo, useRef } from 'react'
import type { VListHandle } from 'virtua'
import type { ChangedFile } from '../../shared/review.ts'
import { DiffRow } from './DiffRow.tsx'
import { useReadings } from './diffs.ts'
import { RowList } from './RowList.tsx'
import { rowsOf } from './rows.ts'

/** Read-only. It fills its container, which needs a height of its own. */
export function DiffList({ files }: { files: ChangedFile[] }) {
  const list = useRef<VListHandle>(null)
  const { readings, want, retry } = useReadings()
  const rows = useMemo(() => rowsOf(files, readings, false, []), [files, readings])
  return (
    <RowList rows={rows} list={list} onSee={want}>
      {(row) => row.kind !== 'comment' && <DiffRow row={row} onRetry={retry} />}
    </RowList>
  )
}
