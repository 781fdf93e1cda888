import type { FileDiff, Hunk } from '../../../shared/review.ts'
import { encodingOf } from '../../system/encodings.ts'
import type { Listed } from './change.ts'
import { diffOptions } from './compare.ts'

export async function hunksOf({ file, snapshots, before, after }: Listed): Promise<Hunk[]> {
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
