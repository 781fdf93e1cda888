import type { FileChange } from '../../shared/changes.ts'
import { limits } from '../../shared/limits.ts'
import type { LineEdit } from './locate.ts'
import { TextFile } from './text-file.ts'

const CONTEXT = 3
const NO_LINES = new TextFile(Buffer.alloc(0))

/** What a patch does, for people. Diffs come straight from the edits, so nothing has to be compared. */
export class ChangeList {
  readonly changes: FileChange[] = []
  #room: number = limits.shownDiffChars

  add(path: string, text: string): void {
    const added = text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/)
    this.#push({ path, kind: 'add', movedTo: null }, NO_LINES, added.length > 0 ? [{ start: 0, end: 0, added }] : [])
  }

  delete(path: string, bytes: Buffer): void {
    const file = new TextFile(bytes)
    const edits = file.binary || file.lineCount === 0 ? [] : [{ start: 0, end: file.lineCount, added: [] }]
    this.#push({ path, kind: 'delete', movedTo: null }, file, edits)
  }

  update(path: string, movedTo: string | null, file = NO_LINES, edits: LineEdit[] = []): void {
    this.#push({ path, kind: 'update', movedTo }, file, edits)
  }

  #push(change: Pick<FileChange, 'path' | 'kind' | 'movedTo'>, file: TextFile, edits: LineEdit[]): void {
    let diff = ''
    let cut = false
    for (const line of diffLines(file, edits)) {
      cut = line.length >= this.#room
      if (cut) break
      diff += `${line}\n`
      this.#room -= line.length + 1
    }
    this.changes.push({ ...change, ...count(edits), diff, cut })
  }
}

function count(edits: LineEdit[]): { added: number; removed: number } {
  return {
    added: edits.reduce((sum, edit) => sum + edit.added.length, 0),
    removed: edits.reduce((sum, edit) => sum + edit.end - edit.start, 0),
  }
}

function* diffLines(file: TextFile, edits: LineEdit[]): Generator<string> {
  const range = (start: number, length: number) => `${length === 0 ? start : start + 1},${length}`
  function* fromFile(sign: string, start: number, end: number) {
    for (let line = start; line < end; line++) yield sign + file.line(line)
  }

  let shift = 0
  for (const hunk of hunksOf(edits)) {
    let at = Math.max(0, hunk.start - CONTEXT)
    const end = Math.min(file.lineCount, hunk.end + CONTEXT)
    const { added, removed } = count(hunk.edits)
    yield `@@ -${range(at, end - at)} +${range(at + shift, end - at + added - removed)} @@`
    for (const edit of hunk.edits) {
      yield* fromFile(' ', at, edit.start)
      yield* fromFile('-', edit.start, edit.end)
      for (const line of edit.added) yield `+${line}`
      at = edit.end
    }
    yield* fromFile(' ', at, end)
    shift += added - removed
  }
}

type Hunk = { start: number; end: number; edits: LineEdit[] }

/** Edits whose context would touch share a hunk. */
function hunksOf(edits: LineEdit[]): Hunk[] {
  const hunks: Hunk[] = []
  for (const edit of edits) {
    const last = hunks.at(-1)
    if (last && edit.start - last.end <= 2 * CONTEXT) {
      last.edits.push(edit)
      last.end = edit.end
    } else {
      hunks.push({ start: edit.start, end: edit.end, edits: [edit] })
    }
  }
  return hunks
}
