import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { inBatches } from '../../system/disk.ts'
import { fatesOf, type Found, Present } from './present.ts'
import { carryAcrossRenames } from './renames.ts'
import { blobsToMerge, contentIn, isCaptured, isConflict, joined, replayAny, reversed } from './replay.ts'
import type { SnapshotRepository } from './snapshot-repository.ts'
import { blobsOf, type Edit, type FileState, isLarge, sameState } from './states.ts'

export interface EditGroup {
  snapshots: SnapshotRepository
  edits: Edit[]
}

interface Remark {
  root: string
  path: string
  why: string
}

export interface ReversalPlan {
  /** From the files as they are now to the result. Reversing these is the redo. */
  groups: EditGroup[]
  /** Files that stay as they are. A `replaceable` one can go back whole, without its later edits. */
  conflicts: (Remark & { replaceable: boolean })[]
  /** The conflicts that are settled in that way. */
  replaced: Remark[]
  /** What no snapshot holds, and so cannot be taken back. */
  kept: Remark[]
  /** Large files that were being written, and go back to the last copy that there is. */
  inexact: { root: string; path: string; at: number }[]
}

/** The folder whose part of the plan is being made. */
interface Folder {
  snapshots: SnapshotRepository
  root: string
  present: Present
  plan: ReversalPlan
}

/** One path's way back, and where it stands now. */
interface Way {
  path: string
  steps: Edit[]
  found: Found
}

/**
 * Works out how to take back edits, given oldest first, from the files as they are now. Writes only to the snapshot repositories.
 * `replace` has the absolute paths that are to go back whole if they conflict.
 */
export async function planReversal(
  groups: EditGroup[],
  owner: string | null,
  replace: ReadonlySet<string> = new Set(),
): Promise<ReversalPlan> {
  const plan: ReversalPlan = { groups: [], conflicts: [], replaced: [], kept: [], inexact: [] }
  for (const [snapshots, parts] of Map.groupBy(groups, (group) => group.snapshots)) {
    const folder = { snapshots, root: snapshots.root, present: new Present(snapshots.root), plan }
    const all = parts.flatMap(({ edits }) => edits)
    const ways = await waysBack(folder, all)
    const contents = await snapshots.readAll(ways.flatMap(({ found, steps }) => blobsToMerge(found.state, steps)))
    const edits = await withoutObstacles(folder, await merge(folder, ways, contents, replace), ways)
    await keep(folder, edits, contents, owner)
    if (edits.length > 0) plan.groups.push({ snapshots, edits })
  }
  return plan
}

async function waysBack({ root, present, plan }: Folder, all: Edit[]): Promise<Way[]> {
  const ways = await inBatches([...Map.groupBy(all, ({ path }) => path)], async ([path, edits]) => {
    const runs = joined(edits)
    // The way back ends at a state that no snapshot holds.
    const wall = runs.findLastIndex((run) => !isCaptured(run))
    const steps = reversed(runs.slice(wall + 1))
    if (wall !== -1) plan.kept.push({ root, path, why: 'No snapshot holds it.' })
    if (steps.length === 0 || (wall !== -1 && steps.at(-1)?.after === 'absent')) return []
    return [{ path, steps, found: await present.at(path) }]
  })
  return ways.flat()
}

/** A large blob's name says nothing of its content, so the file is compared with it. */
async function isAs(snapshots: SnapshotRepository, { path, found }: Way, state: FileState): Promise<boolean> {
  if (sameState(found.state, state)) return true
  if (found.kind !== 'file' || typeof state === 'string' || found.state.mode !== state.mode) return false
  return isLarge(state.blob) && snapshots.holds(path, state.blob)
}

async function merge(folder: Folder, ways: Way[], contents: Map<string, Buffer>, replace: ReadonlySet<string>) {
  const { snapshots, root, plan } = folder
  const edits = new Map<string, Edit>()
  const stuck: (Way & { why: string; made: FileState; goal: FileState })[] = []
  for (const way of ways) {
    await nextTurn()
    const { path, steps, found } = way
    const [made, goal] = [steps[0]?.before ?? 'absent', steps.at(-1)?.after ?? 'absent']
    if (found.kind === 'file' && found.bytes) contents.set(found.state.blob, found.bytes)
    const start = (await isAs(snapshots, way, made)) ? made : found.state
    const after = found.kind === 'unusable' ? found : replayAny(start, steps, contents)
    if (await isAs(snapshots, way, isConflict(after) ? goal : after)) continue
    if (isConflict(after)) stuck.push({ ...way, why: after.why, made, goal })
    else edits.set(path, { path, before: found.state, after })
  }

  const edited = stuck.filter(({ goal, found }) => goal === 'absent' && found.kind === 'file')
  const returning = [...edits.values()].filter(({ before }) => before === 'absent')
  const carried = await carryAcrossRenames(snapshots, edited, returning, contents)
  for (const { path, found, why, goal } of stuck) {
    const [oldName, replaceable] = [carried.get(path), found.kind !== 'unusable']
    if (oldName) edits.set(oldName.path, oldName)
    else if (replaceable && replace.has(join(root, path))) plan.replaced.push({ root, path, why })
    else {
      plan.conflicts.push({ root, path, why, replaceable })
      continue
    }
    edits.set(path, { path, before: found.state, after: goal })
  }
  return [...edits.values()]
}

const databaseOf = (path: string): string => path.replace(/-(wal|shm|journal)$/, '')

/** A SQLite database and its log go back together or not at all: either one alone would corrupt it. */
async function splitDatabases(root: string, edits: Edit[], plan: ReversalPlan): Promise<Set<string>> {
  const changing = new Set(edits.map(({ path }) => path))
  const split = new Set(plan.conflicts.filter((each) => each.root === root).map(({ path }) => databaseOf(path)))
  const overwritten = edits.filter(({ before, after }) => before !== 'absent' && after !== 'absent')
  await inBatches(overwritten, async ({ path }) => {
    if (changing.has(`${path}-wal`)) return
    if ((await lstat(join(root, `${path}-wal`)).catch(() => null))?.size) split.add(path)
  })
  return split
}

async function withoutObstacles({ root, present, plan }: Folder, all: Edit[], ways: Way[]) {
  const split = await splitDatabases(root, all, plan)
  const founds = new Map(ways.map(({ path, found }) => [path, found]))
  const whole = all.filter(({ path }) => !split.has(databaseOf(path)))
  const fates = fatesOf(whole, ({ after }) => after === 'absent')
  const edits: Edit[] = []
  for (const edit of all) {
    const { path } = edit
    const found = founds.get(path) ?? (await present.at(path))
    const why = split.has(databaseOf(path))
      ? 'The database has been written since. Stop the program that has it open, and try again.'
      : await present.obstacle(path, found, fates)
    if (why) plan.conflicts.push({ root, path, why, replaceable: false })
    else edits.push(edit)
  }
  return edits
}

/** Stores both sides, so that the result can be shown, written and redone. */
async function keep({ snapshots, plan }: Folder, edits: Edit[], contents: Map<string, Buffer>, owner: string | null) {
  for (const { path, before, after } of edits) {
    if (owner !== null && blobsOf([before]).some(isLarge)) await snapshots.storeFile(join(snapshots.root, path), owner)
    const [large] = blobsOf([after]).filter(isLarge)
    const copy = large ? await snapshots.copyOf(large) : null
    if (copy?.exact === false) plan.inexact.push({ root: snapshots.root, path, at: copy.at })
  }
  const blobs = blobsOf(edits.flatMap(({ before, after }) => [before, after]))
  const atHand = blobs.filter((blob) => contents.has(blob)).map((blob) => contentIn(contents, blob))
  if (blobs.length > 0) await snapshots.storeAll(atHand, owner, blobs)
}
