import type { FileMode } from '../../../shared/review.ts'

/** `uncaptured`: it existed, or may have, but was ignored or too large. */
export type FileState = { mode: FileMode; blob: string } | 'absent' | 'uncaptured'

/** One file's change. `path` is relative to its folder, with forward slashes. */
export interface Edit {
  path: string
  before: FileState
  after: FileState
}

export function sameState(a: FileState, b: FileState): boolean {
  return typeof a === 'string' || typeof b === 'string' ? a === b : a.blob === b.blob && a.mode === b.mode
}
