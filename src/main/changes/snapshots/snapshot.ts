import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { fileModes, rawChanges } from '../../git/formats.ts'
import { inBatches, isUnderAny } from './disk.ts'
import { looksGenerated } from './generated.ts'
import type { Edit, FileState } from './states.ts'
import type { Vault } from './vault.ts'

export const Snapshot = z.object({
  tree: z.string(),
  /** The blob that lists what was there but is not in the tree. */
  omitted: z.string(),
  /** When the scan began. */
  at: z.number(),
})
export type Snapshot = z.infer<typeof Snapshot>

const Omitted = z.object({
  /** Files and whole folders. */
  hidden: z.array(z.string()),
  /** Each with a stamp that changes when it does. */
  oversized: z.array(z.tuple([z.string(), z.string()])),
})
export type Omitted = z.infer<typeof Omitted>

/** File times come from a clock that lags by up to a tick. */
const CLOCK_LAG_MS = 20

export const sameSnapshot = (a: Snapshot, b: Snapshot): boolean => a.tree === b.tree && a.omitted === b.omitted

function sideOf(listing: string) {
  const omitted = Omitted.parse(JSON.parse(listing))
  const hidden = new Set(omitted.hidden)
  const oversized = new Map(omitted.oversized)
  function state(path: string, gitMode = '', blob = ''): FileState {
    const mode = fileModes[gitMode]
    if (mode) return { mode, blob }
    return oversized.has(path) || isUnderAny(hidden, path) ? 'uncaptured' : 'absent'
  }
  return { oversized, state, omitted: new Set([...hidden, ...oversized.keys()]) }
}

export async function diffSnapshots(vault: Vault, root: string, a: Snapshot, b: Snapshot): Promise<Edit[]> {
  const from = sideOf(await vault.listing(a.omitted))
  const to = sideOf(await vault.listing(b.omitted))
  const changes =
    a.tree === b.tree
      ? []
      : rawChanges(await vault.git(['diff-tree', '-r', '--raw', '-z', '--no-renames', a.tree, b.tree]))
  const edits = new Map<string, Edit>()
  for (const path of [...from.oversized.keys(), ...to.oversized.keys()]) {
    if (from.oversized.get(path) === to.oversized.get(path)) continue
    edits.set(path, { path, before: from.state(path), after: to.state(path) })
  }
  for (const { path, modes, blobs } of changes) {
    edits.set(path, { path, before: from.state(path, modes[0], blobs[0]), after: to.state(path, modes[1], blobs[1]) })
  }
  const sorted = [...edits.values()].toSorted((one, other) => (one.path < other.path ? -1 : 1))
  const missed = [...from.omitted].filter(
    (path) => !to.omitted.has(path) && !looksGenerated(path) && !looksGenerated(`${path}/file`),
  )
  const vanished = await inBatches(missed, (path) =>
    lstat(join(root, path)).then(
      () => false,
      () => true,
    ),
  )
  return markMovedIn(root, a.at, sorted, vanished.includes(true))
}

/**
 * After `mv .env settings` the new name holds the only copy, and undoing an add would delete it. So a file that is
 * older than the first snapshot is no add, unless a captured file could have become it. Editing it gives it a new age, so
 * where something uncaptured has `vanished`, any new content could be that.
 */
async function markMovedIn(root: string, since: number, edits: Edit[], vanished: boolean): Promise<Edit[]> {
  const blobsOf = (states: FileState[]) =>
    new Set(states.flatMap((state) => (typeof state === 'string' ? [] : state.blob)))
  const old = blobsOf(edits.map(({ before }) => before))
  const current = blobsOf(edits.map(({ after }) => after))
  const deleted = blobsOf(edits.filter(({ after }) => after === 'absent').map(({ before }) => before))
  // One of these may have been renamed and then edited.
  if (!vanished && [...deleted].some((blob) => !current.has(blob))) return edits
  return inBatches(edits, async (edit): Promise<Edit> => {
    if (edit.before !== 'absent' || typeof edit.after === 'string' || old.has(edit.after.blob)) return edit
    if (vanished) return { ...edit, before: 'uncaptured' }
    const born = (await lstat(join(root, edit.path)).catch(() => null))?.birthtimeMs
    return born && born < since - CLOCK_LAG_MS ? { ...edit, before: 'uncaptured' } : edit
  })
}
