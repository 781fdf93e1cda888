import { setImmediate as nextTurn } from 'node:timers/promises'
import { inBatches } from './disk.ts'
import { type Found, Present } from './present.ts'
import { blobsOf, blobsToMerge, contentIn, isCaptured, isConflict, joined, replayAny, reversed } from './replay.ts'
import type { Shadow } from './shadow.ts'
import { type Edit, sameState } from './states.ts'

export interface EditGroup {
  shadow: Shadow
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
  conflicts: Remark[]
  /** What no snapshot holds, and so cannot be taken back. */
  kept: Remark[]
}

/** Works out how to take back edits, given oldest first, from the files as they are now. Writes only to the shadows. */
export async function planReversal(groups: EditGroup[], keeper: string | null): Promise<ReversalPlan> {
  const plan: ReversalPlan = { groups: [], conflicts: [], kept: [] }
  for (const [shadow, parts] of Map.groupBy(groups, (group) => group.shadow)) {
    const edits = await planFolder(
      shadow,
      parts.flatMap((part) => part.edits),
      keeper,
      plan,
    )
    if (edits.length > 0) plan.groups.push({ shadow, edits })
  }
  return plan
}

async function planFolder(shadow: Shadow, history: Edit[], keeper: string | null, plan: ReversalPlan): Promise<Edit[]> {
  const { root } = shadow
  const present = new Present(root)
  const files = await inBatches([...Map.groupBy(history, ({ path }) => path)], async ([path, edits]) => {
    const runs = joined(edits)
    // The way back ends at a state that no snapshot holds.
    const wall = runs.findLastIndex((run) => !isCaptured(run))
    const steps = reversed(runs.slice(wall + 1))
    if (wall !== -1 && steps.at(-1)?.after === 'absent') steps.length = 0
    return { path, steps, walled: wall !== -1, found: steps.length > 0 ? await present.at(path) : null }
  })
  const contents = await shadow.readAll(
    files.flatMap(({ found, steps }) => (found ? blobsToMerge(found.state, steps) : [])),
  )

  const changes: { edit: Edit; found: Found }[] = []
  for (const { path, steps, walled, found } of files) {
    if (walled) plan.kept.push({ root, path, why: 'It was ignored or too large, so no snapshot holds it.' })
    if (!found) continue
    if (found.kind === 'file') contents.set(found.state.blob, found.bytes)
    const result = found.kind === 'unusable' ? found : replayAny(found.state, steps, contents)
    if (isConflict(result)) plan.conflicts.push({ root, path, why: result.why })
    else if (!sameState(found.state, result))
      changes.push({ edit: { path, before: found.state, after: result }, found })
    await nextTurn()
  }

  const deleted = new Set(changes.filter(({ edit }) => edit.after === 'absent').map(({ edit }) => edit.path))
  const restored = new Set(changes.filter(({ edit }) => edit.after !== 'absent').map(({ edit }) => edit.path))
  const edits: Edit[] = []
  for (const { edit, found } of changes) {
    const why = await present.obstacle(edit.path, found, deleted, restored)
    if (why) plan.conflicts.push({ root, path: edit.path, why })
    else edits.push(edit)
  }

  const blobs = blobsOf(edits.flatMap(({ before, after }) => [before, after]))
  const atHand = blobs.filter((blob) => contents.has(blob)).map((blob) => contentIn(contents, blob))
  if (blobs.length > 0) await shadow.storeAll(atHand, keeper, blobs)
  return edits
}
