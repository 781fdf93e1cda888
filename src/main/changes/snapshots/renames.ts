import { contentIn, isConflict, replayAny } from './replay.ts'
import type { SnapshotRepository } from './snapshot-repository.ts'
import { blobsOf, type Edit, type FileState, isLargeFile } from './states.ts'

/** Past this many pairs, only files with the very same content are taken for a rename. */
const MOST_PAIRS = 2000

/** A file that an undo would delete, though it was edited since. `made` is how the turn left it. */
export interface EditedSince {
  path: string
  made: FileState
  found: { state: FileState }
}

const linesOf = (bytes: Buffer): Set<string> => new Set(bytes.toString('latin1').split('\n'))

/**
 * Finds which of the `edited` files were renamed from one of those that the undo brings back, and carries the later
 * edit over to the old name. Returns, by the new name, the edit that then restores the old one.
 */
export async function carryAcrossRenames(
  snapshots: SnapshotRepository,
  edited: EditedSince[],
  returning: Edit[],
  contents: Map<string, Buffer>,
): Promise<Map<string, Edit>> {
  const files = edited.filter(({ made, found }) => !isLargeFile(made) && !isLargeFile(found.state))
  const free = new Set(files.length > 0 ? returning.filter(({ after }) => !isLargeFile(after)) : [])
  const compares = files.length * free.size <= MOST_PAIRS
  const states = [...files.map(({ made }) => made), ...(compares ? [...free].map(({ after }) => after) : [])]
  for (const [blob, bytes] of await snapshots.readAll(free.size > 0 ? blobsOf(states) : [])) contents.set(blob, bytes)

  function likeness(one: FileState, other: FileState): number {
    if (typeof one === 'string' || typeof other === 'string') return 0
    if (one.blob === other.blob || !compares) return Number(one.blob === other.blob)
    const [a, b] = [linesOf(contentIn(contents, one.blob)), linesOf(contentIn(contents, other.blob))]
    const common = [...a].filter((line) => b.has(line)).length
    return common / (a.size + b.size - common)
  }
  const carried = new Map<string, Edit>()
  for (const { path, made, found } of files) {
    const [best] = [...free]
      .map((source) => ({ source, alike: likeness(made, source.after) }))
      .toSorted((a, b) => b.alike - a.alike)
    if (!best || best.alike <= 0.5) continue
    const after = replayAny(found.state, [{ path, before: made, after: best.source.after }], contents)
    if (isConflict(after)) continue
    free.delete(best.source)
    carried.set(path, { ...best.source, after })
  }
  return carried
}
