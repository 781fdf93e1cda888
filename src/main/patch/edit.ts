import { Refusal } from '../../shared/errors.ts'
import type { LineEdit } from './locate.ts'
import type { Located } from './replace.ts'
import { quoteLine, type TextFile } from './text-file.ts'

/** The file's bytes after the edits. Kept lines are copied, never decoded and encoded again. */
export function editBytes(file: TextFile, { edits, ending: given, finalNewline }: Located, name: string): Buffer {
  for (const edit of edits) refuseLostBytes(file, edit, name)
  refuseMixedEncodings(file, edits, name)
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
    keepUpTo(edit.start)
    // A last line without an ending needs one before anything can follow it.
    let text = edit.start > 0 && ending === '' ? endingFor(file, edit.start - 1) : ''
    for (const [index, line] of edit.added.entries()) {
      ending = given ?? endingFor(file, Math.min(edit.start + index, edit.end - 1))
      text += line + ending
    }
    // The model may have copied the byte-order mark along with line one.
    pieces.push(file.encode(edit.start === 0 && file.head.length > 0 ? text.replace(/^\ufeff/, '') : text))
    kept = edit.end
  }
  keepUpTo(file.lineCount)

  if (finalNewline && ending === '') pieces.push(file.encode(endingFor(file, file.lineCount - 1)))
  const bytes = Buffer.concat(pieces)
  const hadFinalNewline = file.lineCount === 0 || file.ending(file.lineCount - 1) !== ''
  const surplus = (finalNewline ?? hadFinalNewline) ? 0 : file.encode(ending).length
  return Buffer.concat([bytes.subarray(0, bytes.length - surplus), file.tail])
}

/** The ending for a new line that replaces or follows `line`, or else that of its neighbour. */
function endingFor(file: TextFile, line: number): string {
  return file.ending(Math.max(line, 0)) || file.ending(line - 1) || '\n'
}

/** A file without a byte-order mark that is not UTF-8 does not say what it is, and nothing is guessed. */
function refuseMixedEncodings(file: TextFile, edits: LineEdit[], name: string): void {
  if (file.head.length > 0) return
  const advice = 'Edit it with a command that knows the encoding'
  if (file.line(0).includes('\0'))
    throw new Refusal(`${name} is binary, or UTF-16 without a byte-order mark. ${advice}.`)
  const foreign = edits.flatMap(({ added }) => added).find((line) => /\P{ASCII}/u.test(line))
  if (foreign === undefined || file.readable(0, file.lineCount)) return
  throw new Refusal(
    `${name} is not UTF-8, so text that is not ASCII would mix two encodings in it. ` +
      `${advice}, or keep to ASCII in this line:\n${quoteLine(foreign)}`,
  )
}

/** The model sees U+FFFD for a byte that is not UTF-8. Writing that back would destroy the byte. */
function refuseLostBytes(file: TextFile, { start, end, added }: LineEdit, name: string): void {
  if (!added.some((line) => line.includes('\ufffd')) || file.readable(start, end)) return
  throw new Refusal(
    `The change at line ${start + 1} of ${name} would write U+FFFD over bytes that are not valid Unicode. ` +
      'Keep such lines as context, or edit them with a command that knows the encoding.',
  )
}
