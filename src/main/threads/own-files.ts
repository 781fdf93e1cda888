import path from 'node:path'
import type { CommitFile } from '../../shared/commit.ts'
import type { ThreadId } from '../../shared/ids.ts'
import type { ChangedFile } from '../../shared/review.ts'
import { readRealFile } from '../access/real-path.ts'
import type { Candidate } from '../changes/diffs/change.ts'
import { inBatches } from '../changes/snapshots/disk.ts'
import { sameState } from '../changes/snapshots/states.ts'
import { agentsEdits } from '../changes/tracking/groups.ts'
import type { StoredEdit } from '../store/edits.ts'
import type { Services } from './services.ts'

const LARGEST_SOURCE = 1024 * 1024

/** Whether some of a file's uncommitted change is surely these edits' doing. */
function isWorkOf(edits: StoredEdit[], { before, after }: Candidate): boolean {
  const open = edits.filter(({ settled }) => !settled)
  const [first, last] = [open[0], edits.at(-1)]
  if (!last || !edits.some(({ certain }) => certain)) return false
  // What the user has accepted still waits for its commit, until they edit it.
  if (!first) return sameState(last.after, after.state)
  return last.after === 'uncaptured' || ![first.before, before.state].some((state) => sameState(state, last.after))
}

/** Tells, for uncommitted files of a thread's folder, which are its work, and which of those must not go in unasked. */
export async function whoseFiles(
  { store, lists, secrets }: Pick<Services, 'store' | 'lists' | 'secrets'>,
  threadId: ThreadId,
  files: ChangedFile[],
): Promise<CommitFile[]> {
  const root = store.threads.rootOf(store.threads.get(threadId))
  const edits = store.edits.ofThread(threadId).filter((edit) => edit.root === root)
  const [all, agents] = [edits, agentsEdits(threadId, edits)].map((some) => Map.groupBy(some, (edit) => edit.path))
  const known = secrets.of(threadId)
  await known.refresh()

  /** For a file that is new to git. An earlier thread may have taken it out of .gitignore, so having been there is enough. */
  async function heldBack(name: string): Promise<CommitFile['heldBack']> {
    const history = all?.get(name) ?? []
    if (history.some(({ ignored }) => ignored)) return 'ignored'
    if (history[0]?.before !== 'absent') return 'untracked'
    const text = await readRealFile(path.join(root, name), LARGEST_SOURCE).then(String, () => '')
    return known.hide(text) === text ? null : 'secret'
  }

  return inBatches(files, async (file): Promise<CommitFile> => {
    const parts = lists.partsOf(file.id)
    const own = parts.every((part) => isWorkOf(agents?.get(part.after.path) ?? [], part))
    const isNew = parts.some(({ before }) => before.state === 'absent')
    return { ...file, own, heldBack: own && isNew ? await heldBack(file.path) : null }
  })
}
