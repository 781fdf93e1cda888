import { Refusal } from '../../shared/errors.ts'
import type { LineEdit } from './locate.ts'
import type { TextFile } from './text-file.ts'

/** The file's bytes after the edits. Kept lines are copied, never decoded and encoded again. */
export function editBytes(file: TextFile, edits: LineEdit[], name: string): Buffer {
  const pieces = [file.head]
  let kept = 0
  // The ending of the last line written so far.
  let ending = ''
  const keepUpTo = (end: number) => {
    if (end === kept) return
    pieces.push(file.bytes(kept, end))
    ending = file.ending(end - 1)
  }

  for (const edit of edits) {
    refuseLostBytes(file, edit, name)
    keepUpTo(edit.start)
    // A last line without an ending needs one before anything can follow it.
    let text = edit.start > 0 && ending === '' ? endingFor(file, edit.start - 1) : ''
    for (const [index, line] of edit.added.entries()) {
      ending = endingFor(file, Math.min(edit.start + index, edit.end - 1))
      text += line + ending
    }
    // The model may have copied the byte-order mark along with line one.
    pieces.push(file.encode(edit.start === 0 && file.head.length > 0 ? text.replace(/^\ufeff/, '') : text))
    kept = edit.end
  }
  keepUpTo(file.lineCount)

  const bytes = Buffer.concat(pieces)
  const hadNoFinalNewline = file.lineCount > 0 && file.ending(file.lineCount - 1) === ''
  const surplus = hadNoFinalNewline ? file.encode(ending).length : 0
  return Buffer.concat([bytes.subarray(0, bytes.length - surplus), file.tail])
}

/** The ending for a new line that replaces or follows `line`, or else that of its neighbour. */
function endingFor(file: TextFile, line: number): string {
  return file.ending(Math.max(line, 0)) || file.ending(line - 1) || '\n'
}

/** The model sees U+FFFD for a byte that is not UTF-8. Writing that back would destroy the byte. */
function refuseLostBytes(file: TextFile, { start, end, added }: LineEdit, name: string): void {
  if (!added.some((line) => line.includes('\ufffd')) || file.readable(start, end)) return
  throw new Refusal(
    `The change at line ${start + 1} of ${name} would write U+FFFD over bytes that are not valid Unicode. ` +
      'Keep such lines as context, or edit them with a command that knows the encoding.',
  )
}
