import path from 'node:path'
import { isInside } from '../../sandbox/paths.ts'
import type { StoredEdit } from '../../store/edits.ts'
import type { Shadow } from '../snapshots/shadow.ts'
import type { Shadows } from '../snapshots/shadows.ts'

export function byFolder(shadows: Shadows, edits: StoredEdit[]): { shadow: Shadow; edits: StoredEdit[] }[] {
  return [...Map.groupBy(edits, ({ root }) => root)].map(([root, group]) => ({
    shadow: shadows.of(root),
    edits: group,
  }))
}

export const relativeTo = (root: string, file: string): string => path.relative(root, file).split(path.sep).join('/')

/** A file's name as the user sees it: relative to the project when inside it, else absolute. */
export function shownPath(projectRoot: string, file: { root: string; path: string }): string {
  const absolute = path.join(file.root, file.path)
  return isInside(projectRoot, absolute) ? relativeTo(projectRoot, absolute) : absolute
}
