import path from 'node:path'
import type { CommitFile } from '../../../shared/commit.ts'
import { Refusal } from '../../../shared/errors.ts'
import type { ThreadId } from '../../../shared/ids.ts'
import { limits } from '../../../shared/limits.ts'
import type { ChangedFile } from '../../../shared/review.ts'
import type { Thread, Turn } from '../../../shared/threads.ts'
import type { Permissions } from '../../access/permissions.ts'
import type { Candidate } from '../../changes/diffs/change.ts'
import { draftMessage } from '../../changes/diffs/draft.ts'
import type { ChangeLists } from '../../changes/diffs/lists.ts'
import type { SnapshotRepositories } from '../../changes/snapshots/snapshot-repositories.ts'
import { sameState } from '../../changes/snapshots/states.ts'
import { agentsEdits } from '../../changes/tracking/groups.ts'
import { settleEdits } from '../../evidence/old-files.ts'
import type { Sandbox } from '../../sandbox/sandbox.ts'
import type { Secrets } from '../../secrets/secrets.ts'
import type { StoredEdit } from '../../store/edits.ts'
import type { Store } from '../../store/store.ts'
import { UNTITLED } from '../../store/threads.ts'
import { inBatches, statOf } from '../../system/disk.ts'
import { readRealFile } from '../../system/real-path.ts'
import type { ThreadChanges } from '../changes.ts'
import type { ThreadRuntime } from '../runtime.ts'
import { titleFrom } from '../titles.ts'
import { asCommitter, type CommitOrder } from './confined-commit.ts'
import { onceIgnored } from './once-ignored.ts'

/** Whether some of a file's uncommitted change is surely these edits' doing. */
function isWorkOf(edits: StoredEdit[], { before, after }: Candidate): boolean {
  const open = edits.filter(({ settled }) => !settled)
  const [first, last] = [open[0], edits.at(-1)]
  if (!last || !edits.some(({ certain }) => certain)) return false
  // What the user has accepted still waits for its commit, until they edit it.
  if (!first) return sameState(last.after, after.state)
  return last.after === 'uncaptured' || ![first.before, before.state].some((state) => sameState(state, last.after))
}

/** A draft from the thread's title and its last answer, leaving out what only an undone turn said. */
export function commitMessageFor({ turns, items }: Store, { id, title }: Thread, paths: string[]): string {
  const work = turns.all(id).filter(({ kind }) => kind === 'work')
  // Unlike `undo`, this outlasts the turn's snapshots.
  const standing = work.filter(({ undoneBy }) => undoneBy === null)
  const titleOf = (turn: Turn | undefined): string => titleFrom((turn && items.firstMessageIn(turn.id)?.text) ?? '')

  const isGenerated = title === titleOf(work[0])
  const subject = isGenerated ? titleOf(standing.find((turn) => items.firstMessageIn(turn.id))) : title
  const answered = standing.findLast((turn) => items.answerIn(turn.id) !== '')
  return draftMessage(subject === UNTITLED ? '' : subject, answered ? items.answerIn(answered.id) : '', paths)
}

/** Tells which uncommitted files are a thread's work, and commits them. */
export function createCommits(
  store: Store,
  permissions: Permissions,
  sandbox: Sandbox,
  secrets: Secrets,
  lists: ChangeLists,
  snapshotRepositories: SnapshotRepositories,
  changes: ThreadChanges,
) {
  /** The uncommitted files of a thread's folder: which are its work, and which of those must not go in unasked. */
  async function candidates(threadId: ThreadId): Promise<CommitFile[]> {
    const { files, problem } = await changes.list(threadId, { kind: 'uncommitted' })
    if (problem && files.length === 0) throw new Refusal(problem)
    const root = store.threads.rootById(threadId)
    const edits = store.edits.ofThread(threadId).filter((edit) => edit.root === root)
    const [all, agents] = [edits, agentsEdits(threadId, edits)].map((some) => Map.groupBy(some, (edit) => edit.path))
    const known = secrets.of(threadId)
    await known.refresh()
    const names = files.map((file) => file.path)
    const wereIgnored = await onceIgnored(snapshotRepositories.of(root), edits, names, sandbox.supervisor.folder)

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

  /** Commits listed files of the thread's folder, and returns the short revision. */
  async function commit(runtime: ThreadRuntime, order: CommitOrder): Promise<string> {
    const { fileIds, message } = order
    const paths = fileIds.flatMap((id) => lists.partsOf(id)).map(({ after }) => after.path)
    const revision = await asCommitter(permissions, sandbox, runtime, order, (who) =>
      lists.commit(fileIds, message, who),
    )
    settleEdits(store, runtime.id, paths)
    return revision
  }

  return { candidates, commit }
}

export type Commits = ReturnType<typeof createCommits>
