import { Refusal } from '../../../shared/errors.ts'
import type { Hunk } from '../../../shared/review.ts'
import { blobsOf, type Edit } from '../snapshots/states.ts'
import type { Listed } from './change.ts'
import { hunksOf, isUtf16 } from './file-diff.ts'

/** The edits whose reversal takes back a file, or one hunk of it. Their blobs are stored for `owner`. */
export async function editsToRevert(listed: Listed, hunk: number | null, owner: string): Promise<Edit[]> {
  const { file, snapshots, parts, before, after } = listed
  if (file.content === 'uncaptured') throw new Refusal(`${file.path} cannot be reverted: no snapshot holds it.`)
  if (parts.some((part) => part.standing?.filtered && part.before.state !== 'absent')) {
    throw new Refusal(
      `git passes ${file.path} through a filter, which Warrant does not run. Revert it with git restore.`,
    )
  }
  const chosen = hunk === null ? null : (await hunksOf(listed))[hunk]
  if (chosen === undefined) throw new Refusal(`${file.path} has no such hunk.`)

  if (!chosen || typeof before.state === 'string' || typeof after.state === 'string') {
    await snapshots.storeAll([], owner, blobsOf([before.state, after.state]))
    return parts.map((part) => ({ path: part.after.path, before: part.before.state, after: part.after.state }))
  }

  if (before.state.mode !== after.state.mode && [before.state.mode, after.state.mode].includes('link')) {
    throw new Refusal(`${file.path} changed between a link and a file. Revert the whole file.`)
  }
  const [old, now] = await Promise.all([snapshots.read(before.state.blob), snapshots.read(after.state.blob)])
  if (isUtf16(old) || isUtf16(now)) throw new Refusal(`${file.path} is UTF-16, which is reverted only as a whole file.`)
  const [blob = ''] = await snapshots.storeAll([withoutHunk(old, now, chosen)], owner, [after.state.blob])
  return [{ path: after.path, before: { ...after.state, blob }, after: after.state }]
}

/** Lines with their endings. Latin-1 keeps every byte as it is. */
const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []

/** The hunk says only which lines: their bytes come from the files. */
function withoutHunk(old: Buffer, now: Buffer, { oldStart, newStart, lines }: Hunk): Buffer {
  const [oldLines, newLines] = [linesOf(old), linesOf(now)]
  let [oldAt, newAt] = [Math.max(oldStart - 1, 0), Math.max(newStart - 1, 0)]
  const result = newLines.slice(0, newAt)
  for (const [sign] of lines) {
    if (sign === ' ' || sign === '-') result.push((sign === ' ' ? newLines[newAt] : oldLines[oldAt]) ?? '')
    if (sign === ' ' || sign === '-') oldAt++
    if (sign === ' ' || sign === '+') newAt++
  }
  return Buffer.from(result.concat(newLines.slice(newAt)).join(''), 'latin1')
}
