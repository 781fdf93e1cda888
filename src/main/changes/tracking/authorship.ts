import { fields, splitRecord } from '../../git/formats.ts'
import { isolatedGit } from '../../git/run.ts'
import { placeOf, type Written } from '../../shell/writes.ts'
import { isCache, isLog, looksGenerated } from '../snapshots/generated.ts'
import { blobsOf } from '../snapshots/replay.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { type Edit, isLargeFile } from '../snapshots/states.ts'

/** So brief a call is unlikely to meet with an edit of the user's. */
export const BRIEF_MS = 300
/** Files are read this many at a time. */
const AT_ONCE = 200

/** Whether a command's text names this change to the absolute path `file`. */
export function namesEdit(writes: Written[], file: string, { after }: Edit): boolean {
  return writes.some((written) => {
    const place = placeOf(file, written)
    if (place === null || place === 'above') return false
    switch (written.effect) {
      case 'replaces':
        return place === 'at'
      case 'removes':
        return after === 'absent'
      // A snapshot may catch a new file half written, so its later changes count too.
      case 'fills':
      case 'adds':
        return after !== 'absent'
    }
  })
}

/** Nobody writes these by hand. Under names such as `build`, someone may be editing a file that is there already. */
export const isToolsOwn = ({ path, before }: Edit): boolean =>
  isCache(path) || path.endsWith('.snap') || (before === 'absent' && looksGenerated(path) && !isLog(path))

/** The edits of small files that pass a test of their two contents. */
async function whereContents<Found extends Edit>(
  snapshots: SnapshotRepository,
  edits: Found[],
  test: (before: Buffer, after: Buffer) => boolean,
): Promise<Set<Found>> {
  const pairOf = ({ before, after }: Edit): string[] => blobsOf([before, after].filter((state) => !isLargeFile(state)))
  const readable = edits.filter((edit) => pairOf(edit).length === 2)
  const passing = new Set<Found>()
  for (let at = 0; at < readable.length; at += AT_ONCE) {
    const batch = readable.slice(at, at + AT_ONCE)
    const contents = await snapshots.readAll(batch.flatMap(pairOf))
    for (const edit of batch) {
      const [before, after] = pairOf(edit).map((blob) => contents.get(blob))
      if (before && after && test(before, after)) passing.add(edit)
    }
  }
  return passing
}

/** Those that destroyed nothing. */
export const appendsAmong = <Found extends Edit>(snapshots: SnapshotRepository, edits: Found[]): Promise<Set<Found>> =>
  whereContents(
    snapshots,
    edits,
    (before, after) => after.length > before.length && after.subarray(0, before.length).equals(before),
  )

const withoutLayout = (bytes: Buffer): string => bytes.toString('latin1').replaceAll(/[\s;,()'"\\]+/g, '')

/** Those that changed only what formatters change, so that nobody's words can be in them. */
export const layoutsAmong = <Found extends Edit>(snapshots: SnapshotRepository, edits: Found[]): Promise<Set<Found>> =>
  whereContents(snapshots, edits, (before, after) => withoutLayout(before) === withoutLayout(after))

/** Those that left a file as the repository's HEAD has it, or lacks it. Taking one back loses nothing that git does not hold. */
export async function checkoutsAmong<Found extends Edit>(root: string, edits: Found[]): Promise<Found[]> {
  if (edits.length === 0) return []
  const records = await isolatedGit(root)(['ls-tree', '-r', '-z', 'HEAD']).then(fields, () => null)
  const head = new Map(records?.map(splitRecord).map(({ path, words }) => [path, words[2]]))
  return records
    ? edits.filter(({ path, after }) => after !== 'uncaptured' && head.get(path) === blobsOf([after])[0])
    : []
}
