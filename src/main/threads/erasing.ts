import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { ChangeTrackers } from '../changes/tracking/change-trackers.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { Store } from '../store/store.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { Feed } from './feed.ts'

/** How long a deletion waits for the database to be scrubbed. A large one goes on in the background. */
const PATIENCE_MS = 2000

interface Needs {
  store: Store
  feed: Feed
  trackers: ChangeTrackers
  warrantHome: WarrantHome
}

/** Erases a thread's snapshots, files and text. If that is cut off, the next start finishes it. */
export async function eraseThread({ store, feed, trackers, warrantHome }: Needs, id: ThreadId): Promise<void> {
  store.erasures.add(id)
  const owners = store.edits.ownersOf(id)
  await Promise.all([
    removeTree(warrantHome.thread(id)),
    owners.length > 0 && trackers.snapshotRepositories.drop(owners),
  ])
  await store.erasures.deleteRows(id)
  feed.app({ type: 'thread/deleted', threadId: id })
  const scrubbing = store.erasures.scrub()
  scrubbing.catch(console.error)
  await Promise.race([scrubbing, sleep(PATIENCE_MS, null, { ref: false })]).catch((error: unknown) => {
    throw new Refusal(`The thread is deleted, but some of its text is left until the next start. ${messageOf(error)}`)
  })
}
