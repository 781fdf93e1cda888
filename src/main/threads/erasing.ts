import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, Refusal } from '../../shared/errors.ts'
import type { ThreadId } from '../../shared/ids.ts'
import { removeTree } from '../system/remove-tree.ts'
import type { Services } from './services.ts'

/** How long a deletion waits for the database to be scrubbed. A large one goes on in the background. */
const PATIENCE_MS = 2000

type Needs = Pick<Services, 'store' | 'feed' | 'trackers' | 'sandbox'>

/** Erases a thread's snapshots, files and text. If that is cut off, the next start finishes it. */
export async function eraseThread({ store, feed, trackers, sandbox }: Needs, id: ThreadId): Promise<void> {
  store.erasures.add(id)
  const owners = store.edits.ownersOf(id)
  await Promise.all([
    removeTree(sandbox.home.thread(id)),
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

export async function finishErasing(needs: Needs): Promise<void> {
  for (const id of needs.store.erasures.pending()) await eraseThread(needs, id)
}
