import { mergeBytes } from './merge.ts'
import { blobOf } from './object-store.ts'
import type { SnapshotRepository } from './snapshot-repository.ts'
import { blobsOf, type Edit, type FileState, isLarge, isLargeFile, sameState } from './states.ts'

export type Conflict = { why: string }

export const isConflict = (outcome: FileState | Conflict): outcome is Conflict =>
  typeof outcome === 'object' && 'why' in outcome
export const isCaptured = ({ before, after }: Edit): boolean => before !== 'uncaptured' && after !== 'uncaptured'
export const reversed = (edits: Edit[]): Edit[] =>
  edits.map(({ path, before, after }) => ({ path, before: after, after: before })).toReversed()

/** Makes one of each run of a path's edits that nothing came between. */
export function joined(edits: Edit[]): Edit[] {
  const runs: Edit[] = []
  for (const edit of edits) {
    const last = runs.at(-1)
    const follows = last && isCaptured(last) && isCaptured(edit) && sameState(last.after, edit.before)
    if (follows) runs.pop()
    const run = { path: edit.path, before: follows ? last.before : edit.before, after: edit.after }
    if (!isCaptured(run) || !sameState(run.before, run.after)) runs.push(run)
  }
  return runs
}

/** The contents that replaying these edits on `state` may have to merge. */
export function blobsToMerge(state: FileState, edits: Edit[]): string[] {
  const plain =
    edits.length === 1 && edits.every(({ before, after }) => sameState(state, before) || sameState(state, after))
  return plain ? [] : blobsOf(edits.flatMap(({ before, after }) => [before, after])).filter((blob) => !isLarge(blob))
}

/** Makes one path's edits, in order, to a file that may differ from the one they were made to. Adds to `contents`. */
function replay(start: FileState, edits: Edit[], contents: Map<string, Buffer>): FileState | Conflict {
  let state = start
  for (const edit of edits) {
    const next = mergeStates(edit.before, state, edit.after, contents)
    if (isConflict(next)) return next
    state = next
  }
  return state
}

/** Like `replay`, for a file that may have had the edits already, where one by one they would clash with their result. */
export function replayAny(start: FileState, edits: Edit[], contents: Map<string, Buffer>): FileState | Conflict {
  const stepwise = replay(start, edits, contents)
  const [first, last] = [edits[0], edits.at(-1)]
  if (!isConflict(stepwise) || !first || !last || first === last) return stepwise
  if (sameState(start, last.after)) return start
  const net = replay(first.before, edits, contents)
  return isConflict(net) ? stepwise : mergeStates(first.before, start, net, contents)
}

function mergeStates(
  base: FileState,
  ours: FileState,
  theirs: FileState,
  contents: Map<string, Buffer>,
): FileState | Conflict {
  if (sameState(ours, base) || sameState(ours, theirs)) return theirs
  if (typeof ours === 'string') return { why: 'It has been deleted since.' }
  if (typeof base === 'string') return { why: 'Another file has been put in its place since.' }
  if (typeof theirs === 'string') return { why: 'It would be deleted, but has been changed since.' }
  if ([base, ours, theirs].some(({ mode }) => mode === 'link'))
    return { why: 'It is or was a link, and has been changed since.' }

  const mode = ours.mode === base.mode ? theirs.mode : ours.mode
  if (ours.blob === base.blob || ours.blob === theirs.blob) return { mode, blob: theirs.blob }
  if (theirs.blob === base.blob) return { mode, blob: ours.blob }
  if ([base, ours, theirs].some(isLargeFile)) return { why: 'It has been changed since, and is too large to merge.' }
  const contentOf = ({ blob }: { blob: string }): Buffer => contentIn(contents, blob)
  const merged = mergeBytes(contentOf(base), contentOf(ours), contentOf(theirs))
  if (merged === 'binary') return { why: 'It has been changed since, and cannot be merged as text.' }
  if (merged === 'overlap') return { why: 'The same or neighbouring lines have been changed since.' }
  const blob = blobOf(merged)
  contents.set(blob, merged)
  return { mode, blob }
}

export function contentIn(contents: Map<string, Buffer>, blob: string): Buffer {
  const bytes = contents.get(blob)
  if (!bytes) throw new Error(`The blob ${blob} was not read.`)
  return bytes
}

/** The one edit that shows the effect of a path's edits, without what came between them. Null if they cancel out. */
export async function netEdit(snapshots: SnapshotRepository, edits: Edit[]): Promise<Edit | null> {
  const runs = joined(edits)
  const [first, last] = [runs[0], runs.at(-1)]
  if (!first || !last) return null
  const whole = { path: first.path, before: first.before, after: last.after }
  if (runs.length === 1) return whole
  if (!runs.every(isCaptured)) return isCaptured(whole) && sameState(whole.before, whole.after) ? null : whole

  const contents = await snapshots.readAll(blobsToMerge(whole.after, runs))
  const known = new Set(contents.keys())
  // Backwards first, so that the result has the lines and line numbers of the real file.
  const before = replay(whole.after, reversed(runs), contents)
  const after = isConflict(before) ? replay(whole.before, runs, contents) : whole.after
  const net = { ...whole, ...(!isConflict(before) && { before }), ...(!isConflict(after) && { after }) }
  if (sameState(net.before, net.after)) return null
  const made = blobsOf([net.before, net.after]).filter((blob) => !known.has(blob) && !isLarge(blob))
  const merged = made.map((blob) => contentIn(contents, blob))
  await snapshots.storeAll(merged, null)
  return net
}
