import path from 'node:path'
import type { CommitFile } from '../../../shared/commit.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { limits } from '../../../shared/limits.ts'
import type { ChangedFile } from '../../../shared/review.ts'
import type { Candidate } from '../../changes/diffs/change.ts'
import type { ChangeLists } from '../../changes/diffs/lists.ts'
import { sameState } from '../../changes/snapshots/states.ts'
import type { ChangeTrackers } from '../../changes/tracking/change-trackers.ts'
import { agentsEdits } from '../../changes/tracking/groups.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Secrets } from '../../secrets/secrets.ts'
import type { StoredEdit } from '../../store/edits.ts'
import type { Store } from '../../store/store.ts'
import { statOf, inBatches } from '../../system/disk.ts'
import { readRealFile } from '../../system/real-path.ts'
import { onceIgnored } from './once-ignored.ts'

interface Needs {
  store: Store
  lists: ChangeLists
  secrets: Secrets
  trackers: ChangeTrackers
  sandbox: Sandbox
}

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
  { store, lists, secrets, trackers, sandbox }: Needs,
  threadId: ThreadId,
  files: ChangedFile[],
): Promise<CommitFile[]> {
  const root = store.threads.rootById(threadId)
  const edits = store.edits.ofThread(threadId).filter((edit) => edit.root === root)
  const [all, agents] = [edits, agentsEdits(threadId, edits)].map((some) => Map.groupBy(some, (edit) => edit.path))
  const known = secrets.of(threadId)
  await known.refresh()
  const names = files.map((file) => file.path)
  const wereIgnored = await onceIgnored(trackers.snapshotRepositories.of(root), edits, names, sandbox.supervisor.folder)

  const holdsSecret = (text: string): boolean => known.hide(text) !== text

  async function heldBack({ id, path: name }: ChangedFile, isNew: boolean): Promise<CommitFile['heldBack']> {
    const history = all?.get(name) ?? []
    if (isNew && (wereIgnored.has(name) || history.some(({ ignored }) => ignored))) return 'ignored'
    // An earlier thread may have taken it out of .gitignore, so having been there is enough.
    if (isNew && history[0]?.before !== 'absent') return 'untracked'
    const file = path.join(root, name)
    const stats = statOf(file)
    if (!stats?.isFile()) return null
    if (stats.size > limits.snapshotFile) return isNew ? 'large' : null
    if (!holdsSecret(await readRealFile(file, limits.snapshotFile).then(String, () => ''))) return null
    if (isNew) return 'secret'
    // What is committed already is no reason to hold the rest back.
    const lines = (await lists.read(id)).hunks.flatMap((hunk) => hunk.lines)
    const added = lines.flatMap((line) => (line.startsWith('+') ? line.slice(1) : []))
    return lines.length === 0 || holdsSecret(added.join('\n')) ? 'secret' : null
  }

  return inBatches(files, async (file): Promise<CommitFile> => {
    const parts = lists.partsOf(file.id)
    const own = parts.every((part) => isWorkOf(agents?.get(part.after.path) ?? [], part))
    const isNew = parts.some(({ before }) => before.state === 'absent')
    if (own) return { ...file, own, heldBack: await heldBack(file, isNew) }
    return { ...file, own, heldBack: isNew && wereIgnored.has(file.path) ? 'ignored' : null }
  })
}
