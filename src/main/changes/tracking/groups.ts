import path from 'node:path'
import type { ThreadId } from '../../../shared/ids.ts'
import type { StoredEdit } from '../../store/edits.ts'
import { isInside } from '../../system/paths.ts'
import type { SnapshotRepositories } from '../snapshots/snapshot-repositories.ts'

export function byFolder(snapshotRepositories: SnapshotRepositories, all: StoredEdit[]) {
  const groups = [...Map.groupBy(all, ({ root }) => root)]
  return groups.map(([root, edits]) => ({ snapshots: snapshotRepositories.of(root), edits }))
}

/** Of a thread's edits, the agent's. What the user took back counts, from the agent's first edit of a file on. */
export function agentsEdits(threadId: ThreadId, edits: StoredEdit[]): StoredEdit[] {
  const touched = new Set<string>()
  return edits.filter((edit) => {
    const file = path.join(edit.root, edit.path)
    if (edit.incidental) return false
    if (edit.owner === edit.turnId || edit.owner === threadId) touched.add(file)
    return touched.has(file)
  })
}

export const relativeTo = (root: string, file: string): string => path.relative(root, file).split(path.sep).join('/')

/** A file's name as the user sees it: relative to the project when inside it, else absolute. */
export function shownPath(projectRoot: string, file: { root: string; path: string }): string {
  const absolute = path.join(file.root, file.path)
  return isInside(projectRoot, absolute) ? relativeTo(projectRoot, absolute) : absolute
}
