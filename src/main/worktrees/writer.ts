import type { ThreadId } from '../../shared/ids.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import type { Journal } from '../journal/journal.ts'

/** What a write of several files for a thread goes through. */
export interface Writer {
  threadId: ThreadId
  journal: Journal
  snapshotRepositories: SnapshotRepositories
}
