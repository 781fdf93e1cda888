import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { FileMode } from '../../../shared/review.ts'
import { fileModes, rawChanges } from '../../git/formats.ts'
import { inBatches, isUnderAny } from '../../system/disk.ts'
import { isMissing } from '../../system/real-path.ts'
import type { ObjectStore } from './object-store.ts'
import { versionOf } from './pieces.ts'
import { Present } from './present.ts'
import { blobsOf, type Edit, type FileState, isLarge, isLargeFile, modeOf, sameState } from './states.ts'

export const Snapshot = z.object({
  /** The files that git would commit, and the ignored ones that a patch has touched. A verdict is about these. */
  tree: z.string(),
  /** The tree of the other small files. Snapshots of formats 1 and 2 have none. */
  ignored: z.string().optional(),
  /** The blob that lists what was there but is in neither tree. */
  omitted: z.string(),
  /** When the scan began. */
  at: z.number(),
})
export type Snapshot = z.infer<typeof Snapshot>

const Listing = z.object({
  /** Files and whole folders that are not kept. */
  hidden: z.array(z.string()),
  /** Files that are too large to keep, each with a stamp that changes when it does, and whether git ignores it. */
  oversized: z.array(z.tuple([z.string(), z.string(), z.boolean().optional()])),
  /** Files that are kept in pieces: path, mode, version, and whether git ignores it. */
  large: z.array(z.tuple([z.string(), FileMode, z.string(), z.boolean()])).default([]),
  /** The files in `tree` that git ignores. */
  forced: z.array(z.string()).default([]),
})
export type Listing = z.infer<typeof Listing>

export type FoundEdit = Edit & { ignored: boolean }

/** File times come from a clock that lags by up to a tick. */
const CLOCK_LAG_MS = 20

export const sameSnapshot = (a: Snapshot, b: Snapshot): boolean =>
  a.tree === b.tree && a.ignored === b.ignored && a.omitted === b.omitted

export const listingOf = async (objectStore: ObjectStore, { omitted }: Snapshot): Promise<Listing> =>
  Listing.parse(JSON.parse(await objectStore.listing(omitted)))

/** One snapshot's files, as far as they may differ from the other's. */
function sideOf(listing: Listing) {
  const hidden = new Set(listing.hidden)
  const oversized = new Map(listing.oversized.map(([path, stamp]) => [path, stamp]))
  const states = new Map<string, FileState>(listing.large.map(([path, mode, blob]) => [path, { mode, blob }]))
  const ignoredLarge = [...listing.large, ...listing.oversized].filter((file) => file.at(-1) === true)
  const ignored = new Set([...listing.forced, ...ignoredLarge.map(([path]) => path)])
  const stateOf = (path: string): FileState =>
    states.get(path) ?? (oversized.has(path) || isUnderAny(hidden, path) ? 'uncaptured' : 'absent')
  return { oversized, states, ignored, stateOf }
}

export async function diffSnapshots(
  objectStore: ObjectStore,
  root: string,
  a: Snapshot,
  b: Snapshot,
): Promise<FoundEdit[]> {
  const sides = [sideOf(await listingOf(objectStore, a)), sideOf(await listingOf(objectStore, b))] as const
  const [from, to] = sides
  const trees = (['tree', 'ignored'] as const).map(async (tree) => {
    if (!a[tree] || !b[tree] || a[tree] === b[tree]) return
    const output = await objectStore.git(['diff-tree', '-r', '--raw', '-z', '--no-renames', a[tree], b[tree]])
    for (const { path, modes, blobs } of rawChanges(output)) {
      for (const [at, side] of sides.entries()) {
        const mode = fileModes[modes[at] ?? '']
        if (mode) side.states.set(path, { mode, blob: blobs[at] ?? '' })
        if (mode && tree === 'ignored') side.ignored.add(path)
      }
    }
  })
  await Promise.all(trees)

  const paths = new Set(sides.flatMap(({ states, oversized }) => [...states.keys(), ...oversized.keys()]))
  const edits = await inBatches([...paths].toSorted(), async (path): Promise<FoundEdit[]> => {
    const found = { path, before: from.stateOf(path), after: to.stateOf(path) }
    const stamps = sides.map(({ oversized }) => oversized.get(path))
    const changed = stamps.every(Boolean) ? stamps[0] !== stamps[1] : !sameState(found.before, found.after)
    const edit = changed && (isKeptAlike(found) ? found : await changedAcross(root, a.at, found))
    return edit ? [{ ...edit, ignored: (found.before === 'absent' ? to : from).ignored.has(path) }] : []
  })
  return markMovedIn(root, a.at, edits.flat())
}

const isKeptAlike = ({ before, after }: Edit): boolean =>
  [before, after].includes('absent') || (typeof before === typeof after && isLargeFile(before) === isLargeFile(after))

/**
 * For a file that found room, lost it, or is kept in another way now. Null if that is all that happened. A file
 * without a copy is named by its version, so that an undo can tell whether it is still as the turn left it.
 */
async function changedAcross(root: string, since: number, edit: Edit): Promise<Edit | null> {
  const { path, before, after } = edit
  const file = join(root, path)
  const stats = await lstat(file).catch((error: unknown) => (isMissing(error) ? 'absent' : null))
  if (!stats) return after === 'uncaptured' ? null : edit
  if (stats === 'absent' || !(stats.isFile() || stats.isSymbolicLink()))
    return after === 'uncaptured' ? { ...edit, after: 'absent' } : edit
  if (typeof before === 'string') return stats.ctimeMs < since - CLOCK_LAG_MS ? null : edit

  const now = { mode: modeOf(stats), blob: versionOf(stats) }
  const found = isLarge(before.blob) ? null : await new Present(root).at(path)
  if (sameState(before, found?.state ?? now)) return null
  return after === 'uncaptured' ? { ...edit, after: now } : edit
}

/**
 * After `mv /tmp/notes .` the new name holds the only copy, and undoing an add would delete it. So a file that is
 * older than the first snapshot is no add, unless a captured file could have become it.
 */
async function markMovedIn(root: string, since: number, edits: FoundEdit[]): Promise<FoundEdit[]> {
  const old = new Set(blobsOf(edits.map(({ before }) => before)))
  const current = new Set(blobsOf(edits.map(({ after }) => after)))
  const deleted = blobsOf(edits.filter(({ after }) => after === 'absent').map(({ before }) => before))
  // One of these may have been renamed and then edited.
  if (deleted.some((blob) => !current.has(blob))) return edits
  return inBatches(edits, async (edit): Promise<FoundEdit> => {
    if (edit.before !== 'absent' || typeof edit.after === 'string' || old.has(edit.after.blob)) return edit
    const born = (await lstat(join(root, edit.path)).catch(() => null))?.birthtimeMs
    return born && born < since - CLOCK_LAG_MS ? { ...edit, before: 'uncaptured' } : edit
  })
}
