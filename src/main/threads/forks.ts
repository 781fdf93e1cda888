import { cpSync, existsSync } from 'node:fs'
import { Refusal } from '../../shared/errors.ts'
import type { ThreadId, TurnId } from '../../shared/ids.ts'
import type { Handlers } from '../../shared/methods.ts'
import type { UndoChoice } from '../../shared/review.ts'
import type { Thread } from '../../shared/threads.ts'
import type { SnapshotRepositories } from '../changes/snapshots/snapshot-repositories.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import type { StoredEdit } from '../store/edits.ts'
import { checkMessage } from '../store/queue.ts'
import type { Store } from '../store/store.ts'
import type { StoredTurn } from '../store/turns.ts'
import { discardWorktree } from '../worktrees/archive.ts'
import { attachmentsOf } from './attachments.ts'
import { type Inheritance, forkOf, storeFork, takeOverEdits } from './fork-records.ts'
import type { Threads } from './threads.ts'
import type { Undo } from './undo/undo.ts'
import type { Verdicts } from './verdicts.ts'
import type { Worktrees } from './worktrees/worktrees.ts'

/** Takes back every turn from this one on. */
type Rewind = { turnId: TurnId; choice: UndoChoice }

/** Goes on from an earlier turn in a copy of the thread, and leaves the original as it is. */
export function forkHandlers(
  store: Store,
  warrantHome: WarrantHome,
  snapshots: SnapshotRepositories,
  verdicts: Verdicts,
  worktrees: Worktrees,
  threads: Threads,
  undo: Undo,
) {
  async function copyThread(original: Thread, turns: StoredTurn[], filesDiffer: boolean, rewind: Rewind | null) {
    const fork = forkOf(store, original, turns)
    function copyFolder(folderOf: (id: ThreadId) => string): void {
      if (existsSync(folderOf(original.id))) cpSync(folderOf(original.id), folderOf(fork.id), { recursive: true })
    }
    copyFolder(warrantHome.images)
    const attached = await attachmentsOf(warrantHome, original.id).copyTo(fork.id)
    // Two threads in one worktree could not be archived or landed apart.
    if (original.worktree) Object.assign(fork, await worktrees.create(fork, original.title, original.worktree))

    let edits: Inheritance['edits']
    try {
      edits = await takeOverEdits(store, snapshots, original, fork)
      if (rewind) edits = edits.concat(await undo.rewindInFork(fork, rewind.turnId, rewind.choice))
      copyFolder(warrantHome.checks)
    } catch (error) {
      if (fork.worktree) await discardWorktree(worktrees.checkoutOf(fork), fork.worktree)
      throw error
    }
    store.transaction(() => {
      storeFork(store, verdicts, original, fork, { turns, edits, filesDiffer })
      if (attached && turns.length > 0)
        store.pendingNotices.add(fork.id, `Earlier attachments are now in ${warrantHome.attachments(fork.id)}.`)
    })
    await Promise.all([verdicts.refresh(fork), worktrees.supply(fork.id, original.worktree?.path ?? null)])
    return fork.id
  }

  return {
    async 'thread/fork'({ turnId, at, rewind: choice, text }) {
      if (text !== null) checkMessage(text)
      const { threadId } = store.turns.get(turnId)
      const turns = store.turns.all(threadId)
      const count = turns.findIndex(({ id }) => id === turnId) + Number(at === 'after')
      const [kept, dropped] = [turns.slice(0, count), turns.slice(count)]
      if (kept.some(({ status }) => status === 'running'))
        throw new Refusal('That turn has not ended yet. Wait for it, or stop it.')
      const rewind = choice && dropped[0] ? { turnId: dropped[0].id, choice } : null
      // Only in the project's folder do both threads share the files.
      const inCopy = store.threads.get(threadId).worktree ? rewind : null
      if (rewind && !inCopy) await undo.apply({ action: 'rewind', turnId: rewind.turnId }, rewind.choice)

      const rewound = new Set(dropped.map(({ id }) => store.turns.get(id).undoneBy))
      const isUsers = (edit: StoredEdit) => ![edit.turnId, threadId, ...rewound].includes(edit.owner)
      const filesDiffer =
        (!choice && dropped.some((turn) => turn.undo !== 'none' && turn.undo !== 'undone')) ||
        store.edits.ofThread(threadId).some(isUsers)
      const forkId = await copyThread(store.threads.get(threadId), kept, filesDiffer, inCopy)
      // The fork is made by now, so a message that cannot start waits in its queue.
      const attachments = (at === 'before' && store.items.firstMessageIn(turnId)?.attachments) || []
      if (text !== null) {
        await threads
          .start(forkId, { kind: 'message', text, attachments: attachments.map(({ id }) => id) })
          .catch(() => store.queue.add(forkId, 'next', { text, attachments }))
      }
      return store.threads.get(forkId)
    },
  } satisfies Partial<Handlers>
}
