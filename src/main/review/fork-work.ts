import { cpSync, existsSync } from 'node:fs'
import type { Thread } from '../../shared/threads.ts'
import type { Services } from '../threads/services.ts'
import { blobsOf } from '../changes/snapshots/replay.ts'
import { agentsEdits, byFolder } from '../changes/tracking/groups.ts'

/**
 * A fork's files hold the original's work, so it takes over the edits that made them and what the checks know of them.
 * Call the returned function in the transaction that stores the fork.
 */
export async function takeOverWork(
  { store, ledgers, sandbox }: Services,
  original: Thread,
  fork: Thread,
): Promise<() => void> {
  const [from, to] = [store.threads.rootOf(original), store.threads.rootOf(fork)]
  const edits = agentsEdits(original.id, store.edits.ofThread(original.id))
  for (const { shadow, edits: own } of byFolder(ledgers.shadows, edits)) {
    const blobs = [...new Set(blobsOf(own.flatMap(({ before, after }) => [before, after])))]
    if (shadow.root !== from || from === to) await shadow.storeAll([], fork.id, blobs)
    else await ledgers.shadows.of(to).storeAll([...(await shadow.readAll(blobs)).values()], fork.id)
  }
  const { home } = sandbox
  if (existsSync(home.checks(original.id))) cpSync(home.checks(original.id), home.checks(fork.id), { recursive: true })

  return () => {
    if (edits.length > 0) store.edits.addKeeper(fork.id, fork.id)
    for (const edit of edits)
      store.edits.add({ ...edit, keeper: fork.id, turnId: null, root: edit.root === from ? to : edit.root })
    store.checkMemory.update(fork.id, {
      ...store.checkMemory.of(original.id),
      kept: {},
      reference: null,
      surroundings: null,
    })
  }
}
