import type { ChangedFile } from '../../../shared/review.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import type { FileState } from '../snapshots/states.ts'

/** One side of a file's change. */
export interface Version {
  path: string
  /** The exact bytes that are, or would be, on disk. */
  state: FileState
  /** The blob that is compared and shown, if any. It differs in line endings or encoding at most, so its lines are the state's. */
  shown: string | null
}

/** What an uncommitted file was when it was listed. */
interface Standing {
  /** Its mode and blob in HEAD. */
  committed: string
  stamp: string
  /** git passes it through a filter or the like, so what HEAD holds is not what belongs on disk. */
  filtered: boolean
}

/** One path's change, before renames are paired. */
export interface Candidate {
  before: Version
  after: Version
  certain: boolean
  standing: Standing | null
}

/** All that is remembered of a listed file. A rename has two `parts`: the deletion, then the addition. */
export interface Listed {
  file: ChangedFile
  snapshots: SnapshotRepository
  parts: Candidate[]
  before: Version & { bytes: number | null }
  after: Version & { bytes: number | null }
}

export const blobIn = (state: FileState): string | null => (typeof state === 'string' ? null : state.blob)
