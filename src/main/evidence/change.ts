import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { uncommittedIn } from '../changes/diffs/uncommitted.ts'
import { isCache } from '../changes/snapshots/generated.ts'
import { contentIn, isCaptured, isConflict, netEdit, replayAny, reversed } from '../changes/snapshots/replay.ts'
import type { SnapshotRepository } from '../changes/snapshots/snapshot-repository.ts'
import { blobsOf, isLargeFile, sameState, type Edit, type FileState } from '../changes/snapshots/states.ts'
import { readSmallBlobs } from '../git/objects.ts'
import { fields, fileModes, splitRecord } from '../git/formats.ts'
import type { StoredEdit } from '../store/edits.ts'
import type { Environment } from '../system/environment.ts'
import { splitChange, type Split } from './checks/test-files.ts'

// A change is a list of edits from the old files to the present ones. Where that cannot be told, a Refusal says why.

/** A changed file with its contents, each null where it is absent or was not captured. */
export type ChangedFile = Edit & Split & { old: Buffer | null; present: Buffer | null }

/** More paths than these are not worth naming to git one by one. */
const NAMED_PATHS = 200
const MOST_BYTES = 256 * 1024 * 1024

async function statesIn(snapshots: SnapshotRepository, tree: string, paths: string[]): Promise<Map<string, FileState>> {
  const states = new Map<string, FileState>()
  if (paths.length === 0) return states
  const named = paths.length <= NAMED_PATHS ? paths : []
  const listing = await snapshots.git(['--literal-pathspecs', 'ls-tree', '-r', '-z', tree, '--', ...named])
  for (const { path, words } of fields(listing).map(splitRecord)) {
    const mode = fileModes[words[0] ?? '']
    states.set(path, mode ? { mode, blob: words[2] ?? '' } : 'uncaptured')
  }
  return states
}

const unread = (state: FileState): FileState => (isLargeFile(state) ? 'uncaptured' : state)

/** Takes `net` out of a file that the user has edited since, so that their edit is on both sides. */
async function withoutEdit(snapshots: SnapshotRepository, net: Edit, present: FileState): Promise<FileState> {
  if (!isCaptured(net) || sameState(present, net.after)) return net.before
  const contents = await snapshots.readAll(blobsOf([net.before, net.after, present]))
  const merged = replayAny(present, reversed([net]), contents)
  // The two cannot be told apart, and an uncertain change counts as the thread's.
  if (isConflict(merged)) return present === 'absent' ? present : net.before
  if (typeof merged !== 'string') await snapshots.store(contentIn(contents, merged.blob), null)
  return merged
}

/** What a thread's `edits` make of the files in `tree`, and which of their files someone else has edited since. */
export async function threadChange(snapshots: SnapshotRepository, edits: StoredEdit[], tree: string) {
  const byPath = Map.groupBy(edits, ({ path }) => path)
  const states = await statesIn(snapshots, tree, [...byPath.keys()])
  const change: Edit[] = []
  const editedSince = new Set<string>()
  for (const [path, own] of byPath) {
    if (!sameState(own.at(-1)?.after ?? 'absent', states.get(path) ?? 'absent')) editedSince.add(path)
    const whole = await netEdit(snapshots, own)
    if (!whole || isCache(path)) continue
    const net = { path, before: unread(whole.before), after: unread(whole.after) }
    // The tree may not have such a file.
    const isIgnored = own.some(({ ignored }) => ignored)
    if (isIgnored && !isCaptured(net)) continue
    const after = states.get(path) ?? (net.after === 'uncaptured' || isIgnored ? net.after : 'absent')
    const before = await withoutEdit(snapshots, net, after)
    if (before === 'uncaptured' || !sameState(before, after)) change.push({ path, before, after })
  }
  return { change, editedSince }
}

/** The working files against HEAD, or against the commit `base`. */
export async function uncommittedChange(snapshots: SnapshotRepository, environment: Environment, base?: string) {
  const { candidates, unlisted } = await uncommittedIn(snapshots, environment, base)
  if (unlisted > 0) throw new Refusal(`More than ${limits.listedFiles.toLocaleString('en')} files have changed.`)
  const all = candidates.map(({ before, after, standing }): Edit => ({
    path: after.path,
    // A commit holds only a pointer to a file that a filter such as LFS keeps elsewhere.
    before: standing?.filtered && before.state !== 'absent' ? 'uncaptured' : before.state,
    after: after.state,
  }))
  return { change: all.filter((edit) => !isCache(edit.path)), editedSince: new Set<string>() }
}

/** The contents last as long as the `owner`'s snapshots, so that the receipt can show their diffs. */
export async function readChange(snapshots: SnapshotRepository, edits: Edit[], owner: string): Promise<ChangedFile[]> {
  const blobs = [...new Set(blobsOf(edits.flatMap(({ before, after }) => [before, after])))]
  const contents = await readSmallBlobs((...call) => snapshots.git(...call), blobs, limits.snapshotFile, MOST_BYTES)
  if (contents.size < blobs.length)
    throw new Refusal(`The changed files hold more than ${formatSize(MOST_BYTES)}, or their snapshots are gone.`)
  await snapshots.storeAll([], owner, blobs)
  const bytesOf = (state: FileState) => (typeof state === 'string' ? null : (contents.get(state.blob) ?? null))
  return edits.map((edit) => {
    const [old, present] = [bytesOf(edit.before), bytesOf(edit.after)]
    return { ...edit, ...splitChange(edit.path, old, present), old, present }
  })
}
