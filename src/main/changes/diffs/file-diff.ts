import { Refusal } from '../../../shared/errors.ts'
import type { FileDiff, Hunk } from '../../../shared/review.ts'
import { encodingOf } from '../../system/encodings.ts'
import { blobsOf, type Edit } from '../snapshots/states.ts'
import type { Listed } from './change.ts'
import { diffOptions } from './compare.ts'

async function hunksOf({ file, snapshots, before, after }: Listed): Promise<Hunk[]> {
  if (file.content !== 'text' || before.shown === after.shown) return []
  if (before.shown && after.shown) {
    const args = ['diff', '--text', '--unified=3', '--inter-hunk-context=0', ...diffOptions, before.shown, after.shown]
    return parse((await snapshots.git(args)).toString())
  }
  const text = (await snapshots.read(before.shown ?? after.shown ?? '')).toString()
  if (text === '') return []
  const sign = after.shown ? '+' : '-'
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/)
  const signed = [...lines.map((line) => sign + line), ...(text.endsWith('\n') ? [] : ['\\'])]
  return [{ oldStart: after.shown ? 0 : 1, newStart: after.shown ? 1 : 0, lines: signed }]
}

function parse(patch: string): Hunk[] {
  const hunks: Hunk[] = []
  for (const line of patch.split(/\r?\n/).slice(0, -1)) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line)
    if (header) hunks.push({ oldStart: Number(header[1]), newStart: Number(header[2]), lines: [] })
    else hunks.at(-1)?.lines.push(line.startsWith('\\') ? '\\' : line)
  }
  return hunks
}

export async function diffOf(listed: Listed): Promise<FileDiff> {
  async function sideOf({ bytes, shown }: Listed['before']): Promise<FileDiff['before']> {
    if (bytes === null) return null
    const content = listed.file.content === 'image' && shown ? await listed.snapshots.read(shown) : null
    const type = content && (await imageType(content))
    return { bytes, image: content && type ? `data:${type};base64,${content.toString('base64')}` : null }
  }
  const [hunks, before, after] = await Promise.all([hunksOf(listed), sideOf(listed.before), sideOf(listed.after)])
  return { hunks, before, after }
}

/** What the window can draw. SVG is text, and is shown as text. */
const drawable = /^image\/(png|apng|jpeg|gif|webp|avif|bmp|x-icon)$/

export async function imageType(bytes: Buffer): Promise<string | null> {
  const { fileTypeFromBuffer } = await import('file-type')
  const mime = (await fileTypeFromBuffer(bytes).catch(() => undefined))?.mime
  return mime && drawable.test(mime) ? mime : null
}

export const isUtf16 = (bytes: Buffer): boolean => encodingOf(bytes).width === 2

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
