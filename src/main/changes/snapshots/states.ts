import type { Stats } from 'node:fs'
import type { FileMode } from '../../../shared/review.ts'

/** `uncaptured`: it existed, or may have, but no snapshot holds it. */
export type FileState = { mode: FileMode; blob: string } | 'absent' | 'uncaptured'

/** One file's change. `path` is relative to its folder, with forward slashes. */
export interface Edit {
  path: string
  before: FileState
  after: FileState
}

/** A large file's content is kept in pieces, not in git, and is never held whole in memory. */
export const isLarge = (blob: string): boolean => blob.startsWith('large-')

export const isLargeFile = (state: FileState): boolean => typeof state !== 'string' && isLarge(state.blob)

export const blobsOf = (states: FileState[]): string[] =>
  states.flatMap((state) => (typeof state === 'string' ? [] : state.blob))

export const modeOf = (stats: Stats): FileMode =>
  stats.isSymbolicLink() ? 'link' : stats.mode & 0o100 ? 'executable' : 'file'

export function sameState(a: FileState, b: FileState): boolean {
  return typeof a === 'string' || typeof b === 'string' ? a === b : a.blob === b.blob && a.mode === b.mode
}
