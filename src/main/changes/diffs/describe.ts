import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import type { ChangedFile } from '../../../shared/review.ts'
import { fitting, readBlobs, sizesOf } from '../../git/objects.ts'
import { digestOf } from '../../system/digest.ts'
import { BlobBatch, type SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { blobsOf, isLarge, isLargeFile } from '../snapshots/states.ts'
import { shownPath } from '../tracking/groups.ts'
import { blobIn, type Candidate, type Listed, type Version } from './change.ts'
import { compare, type Comparison } from './compare.ts'
import { imageType, isUtf16 } from './file-diff.ts'

const mostShownLines = 20_000
const largestShownText = 4 * 1024 * 1024
/** Binary files past this many bytes in one list are not looked into. */
const sniffedBytes = 64 * 1024 * 1024

const shownBlobs = ({ before, after }: Pick<Candidate, 'before' | 'after'>): string[] =>
  [before.shown, after.shown].filter((blob) => blob !== null)

/** The changed files of one folder, with a fixed number of git processes. */
export async function describe(snapshots: SnapshotRepository, candidates: Candidate[], projectRoot: string) {
  if (candidates.length === 0) return []
  const { git } = snapshots
  const blobs = candidates.flatMap((each) => [...shownBlobs(each), ...blobsOf([each.before.state, each.after.state])])
  const [sizes, first] = await Promise.all([sizesOf(git, blobs), compare(snapshots, candidates)])
  for (const blob of blobs.filter(isLarge)) sizes.set(blob, (await snapshots.copyOf(blob))?.bytes ?? 0)
  const ofBinaries = first.filter(({ binary }) => binary).flatMap(shownBlobs)
  const binaries = await readBlobs(git, fitting(ofBinaries, sizes, sniffedBytes))
  const comparisons = await withUtf16AsText(snapshots, first, binaries)
  const images = new Set<string>()
  for (const [blob, bytes] of binaries) if (await imageType(bytes)) images.add(blob)

  const sized = (version: Version) => ({ ...version, bytes: sizes.get(blobIn(version.state) ?? '') ?? null })
  const nameOf = ({ path }: Version): string => shownPath(projectRoot, { root: snapshots.root, path })
  return comparisons.map((comparison): Listed => {
    const { parts, binary, added, removed } = comparison
    const [before, after] = [sized(comparison.before), sized(comparison.after)]
    const [from, to] = [before.state, after.state]
    let content: ChangedFile['content'] = 'text'
    if (from === 'uncaptured' || to === 'uncaptured') content = 'uncaptured'
    else if (isLargeFile(from) || isLargeFile(to)) content = 'huge'
    else if (binary) content = shownBlobs(comparison).some((blob) => images.has(blob)) ? 'image' : 'binary'
    else if (added + removed > mostShownLines || Math.max(before.bytes ?? 0, after.bytes ?? 0) > largestShownText)
      content = 'huge'
    const isChmod = typeof from !== 'string' && typeof to !== 'string' && from.mode !== to.mode
    const named = parts.map((part) => [part.before, part.after, part.standing])
    const file: ChangedFile = {
      id: digestOf(snapshots.root, named).slice(0, 32),
      path: nameOf(after),
      renamedFrom: before.path === after.path ? null : nameOf(before),
      kind: from === 'absent' ? 'add' : to === 'absent' ? 'delete' : 'update',
      modes: isChmod ? { from: from.mode, to: to.mode } : null,
      content,
      added,
      removed,
      certain: parts.every(({ certain }) => certain),
    }
    return { file, snapshots, parts, before, after }
  })
}

/** git takes UTF-16 for binary, so such files are compared once more, as UTF-8. */
async function withUtf16AsText(
  snapshots: SnapshotRepository,
  comparisons: Comparison[],
  binaries: Map<string, Buffer>,
): Promise<Comparison[]> {
  const batch = new BlobBatch()
  const decoded = new Map<string | null, string>()
  for (const [blob, bytes] of binaries) {
    if (isUtf16(bytes)) decoded.set(blob, batch.add(Buffer.from(legacyHookDecode(bytes, 'utf-8'))))
  }
  if (decoded.size === 0) return comparisons
  await batch.write(snapshots)
  const asText = (version: Version): Version => ({ ...version, shown: decoded.get(version.shown) ?? version.shown })
  const parts = comparisons.flatMap((comparison) => comparison.parts)
  const decodedParts = parts.map((part) => ({ ...part, before: asText(part.before), after: asText(part.after) }))
  return compare(snapshots, decodedParts)
}
