import { isCache, looksGenerated } from '../changes/snapshots/generated.ts'
import type { Edit } from '../changes/snapshots/states.ts'
import { isSnapshotFile, isTestFile } from './checks/test-files.ts'

/**
 * Sorts what changed while the checks ran. No snapshot says who wrote a file, so a check's own writing is told by its
 * kind, and by its happening `again` on a second run. `outputs` are the files that were told so before.
 */
export function sortWrites(edits: Edit[], outputs: ReadonlySet<string>, again: boolean) {
  const isOutput = ({ path, before }: Edit): boolean => {
    if (isCache(path) || outputs.has(path)) return true
    const isNew = before === 'absent' && !isTestFile(path)
    return again ? isNew || looksGenerated(path) : isNew && looksGenerated(path)
  }
  const snapshots = edits.filter(({ path }) => isSnapshotFile(path))
  return {
    snapshots: snapshots.map(({ path }) => path),
    /** The checks may have read these before they changed. */
    others: edits.filter((edit) => !isSnapshotFile(edit.path) && !isOutput(edit)),
  }
}
