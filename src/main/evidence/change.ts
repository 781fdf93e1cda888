import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { uncommittedIn } from '../changes/diffs/uncommitted.ts'
import { isCache } from '../changes/snapshots/generated.ts'
import { contentIn, isCaptured, isConflict, netEdit, replayAny, reversed } from '../changes/snapshots/replay.ts'
import type { SnapshotRepository } from '../changes/snapshots/snapshot-repository.ts'
import { blobsOf, type Edit, type FileState, isLargeFile, sameState } from '../changes/snapshots/states.ts'
import { fields, fileModes, splitRecord } from '../git/formats.ts'
import type { StoredEdit } from '../store/edits.ts'
import type { Environment } from '../system/environment.ts'

// A change is a list of edits from the old files to the present ones. Where that cannot be told, a Refusal says why.

/** More paths than these are not worth naming to git one by one. */
const NAMED_PATHS = 200

async function statesIn(snapshots: SnapshotRepository, tree: string, paths: string[]): Promise<Map<string, FileState>> {
  const named = paths.length <= NAMED_PATHS ? paths : []
  const listing = await snapshots.git(['--literal-pathspecs', 'ls-tree', '-r', '-z', tree, '--', ...named])
  return new Map(
    fields(listing)
      .map(splitRecord)
      .map(({ path, words: [gitMode = '', , blob = ''] }): [string, FileState] => {
        const mode = fileModes[gitMode]
        return [path, mode ? { mode, blob } : 'uncaptured']
      }),
  )
}

const unread = (state: FileState): FileState => (isLargeFile(state) ? 'uncaptured' : state)

/** Takes `net` out of a file that the user has edited since, so that their edit is on both sides. */
async function withoutEdit(snapshots: SnapshotRepository, net: Edit, present: FileState): Promise<FileState> {
  const contents = await snapshots.readAll(blobsOf([net.before, net.after, present]))
  const merged = replayAny(present, reversed([net]), contents)
  // The two cannot be told apart, and an uncertain change counts as the thread's.
  if (isConflict(merged)) return present === 'absent' ? present : net.before
  if (typeof merged !== 'string') await snapshots.store(contentIn(contents, merged.blob), null)
  return merged
}

/** What a thread's `edits` make of the files in `tree`, and which of their files someone else has edited since. */
export async function threadChange(snapshots: SnapshotRepository, edits: StoredEdit[], tree: string) {
  const last = new Map(edits.map(({ path, after }) => [path, after]))
  const nets: Edit[] = []
  /** The tree may not have these. */
  const untracked = new Set<string>()
  for (const ofPath of Map.groupBy(edits, ({ path }) => path).values()) {
    const net = await netEdit(snapshots, ofPath)
    if (!net || isCache(net.path)) continue
    if (ofPath.some(({ ignored }) => ignored)) untracked.add(net.path)
    if ([net.before, net.after].every((state) => unread(state) !== 'uncaptured')) nets.push(net)
    else if (!untracked.has(net.path))
      nets.push({ path: net.path, before: unread(net.before), after: unread(net.after) })
  }
  const states = last.size > 0 ? await statesIn(snapshots, tree, [...last.keys()]) : new Map<string, FileState>()
  const change: Edit[] = []
  for (const net of nets) {
    const after = states.get(net.path) ?? (net.after === 'uncaptured' || untracked.has(net.path) ? net.after : 'absent')
    const before =
      !isCaptured(net) || sameState(after, net.after) ? net.before : await withoutEdit(snapshots, net, after)
    if (before === 'uncaptured' || !sameState(before, after)) change.push({ path: net.path, before, after })
  }
  const editedSince = [...last].filter(([path, after]) => !sameState(after, states.get(path) ?? 'absent'))
  return { change, editedSince: new Set(editedSince.map(([path]) => path)) }
}

/** The working files against HEAD, or against the commit `base`. */
export async function uncommittedChange(
  snapshots: SnapshotRepository,
  environment: Environment,
  base?: string,
): Promise<Edit[]> {
  const { candidates, unlisted } = await uncommittedIn(snapshots, environment, base)
  if (unlisted > 0) throw new Refusal(`More than ${limits.listedFiles.toLocaleString('en')} files have changed.`)
  return candidates
    .map(({ before, after, standing }): Edit => ({
      path: after.path,
      // A commit holds only a pointer to a file that a filter such as LFS keeps elsewhere.
      before: standing?.filtered && before.state !== 'absent' ? 'uncaptured' : before.state,
      after: after.state,
    }))
    .filter((edit) => !isCache(edit.path))
}
