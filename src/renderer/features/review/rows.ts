import type { ChangedFile } from '../../../shared/review.ts'
import type { Line } from '../../ui/diff/lines.ts'
import { type Comment, placeOf } from './comment.ts'
import type { Reading } from './diffs.ts'

type Content =
  | { kind: 'header'; reading: Reading | undefined }
  | { kind: 'facts' }
  | { kind: 'waiting' }
  | { kind: 'summary'; reading: Reading }
  | { kind: 'hunk'; reading: Reading; first: Line }
  /** One line across, or the old and the new side by side. */
  | { kind: 'lines'; reading: Reading; cells: [Line] | [Line | null, Line | null] }
  | { kind: 'gap' }

/** `name` tells a row from the others of its file. */
export type FileRow = Content & { name: string; file: ChangedFile }
/** A comment is adrift when the diff does not show its lines. One without a file is on none of this list. */
export type CommentRow = { kind: 'comment'; name: string; file: ChangedFile | null; comment: Comment; adrift: boolean }
export type Row = FileRow | CommentRow

export const keyOfRow = ({ file, name }: Row) => `${name}\n${file?.path}`

/** An unread file takes about the room that it will need, so that the files after it are not read as well. */
const MOST_WAITING_ROWS = 100

function bodyOf(file: ChangedFile, reading: Reading | undefined, split: boolean): FileRow[] {
  if (!reading) {
    const length = Math.min(MOST_WAITING_ROWS, file.added + file.removed + 3)
    return Array.from({ length }, (_, nth) => ({ kind: 'waiting', name: `waiting ${nth}`, file }))
  }
  const { lines } = reading
  if (lines.length === 0) return [{ kind: 'summary', name: 'summary', file, reading }]
  const rows: FileRow[] = []
  const parted = lines.at(-1)?.hunk !== 0
  // A file that exists on one side only would leave half of the pane empty.
  const across = !split || reading.file.kind !== 'update'
  for (const line of lines) {
    if (parted && line.hunk !== lines[line.index - 1]?.hunk) {
      rows.push({ kind: 'hunk', name: `hunk ${line.key}`, file, reading, first: line })
    }
    const row = { kind: 'lines', name: line.key, file, reading } as const
    if (across) rows.push({ ...row, cells: [line] })
    else if (line.sign === ' ') rows.push({ ...row, cells: [line, line] })
    else if (line.sign === '-') rows.push({ ...row, cells: [line, line.partner] })
    else if (!line.partner) rows.push({ ...row, cells: [null, line] })
  }
  return rows
}

const built = new WeakMap<ChangedFile, { reading: Reading | undefined; split: boolean; rows: FileRow[] }>()

function rowsOfFile(file: ChangedFile, reading: Reading | undefined, split: boolean): FileRow[] {
  const known = built.get(file)
  if (known && known.reading === reading && known.split === split) return known.rows
  const hasFacts = file.renamedFrom !== null || file.modes !== null || !file.certain
  const rows: FileRow[] = [
    { kind: 'header', name: 'header', file, reading },
    ...(hasFacts ? [{ kind: 'facts', name: 'facts', file } as const] : []),
    ...bodyOf(file, reading, split),
    { kind: 'gap', name: 'gap', file },
  ]
  built.set(file, { reading, split, rows })
  return rows
}

export const holds = (row: Row, line: Line) => row.kind === 'lines' && row.cells.some((cell) => cell === line)

export function rowsOf(
  files: ChangedFile[],
  readings: ReadonlyMap<string, Reading>,
  split: boolean,
  comments: Comment[],
): Row[] {
  const sections = new Map(
    files.map((file) => [
      file.path,
      { file, rows: Array<Row>().concat(rowsOfFile(file, readings.get(file.path), split)) },
    ]),
  )
  const elsewhere: Row[] = []
  for (const comment of comments.toReversed()) {
    const section = sections.get(comment.path)
    const line = section && placeOf(comment, readings.get(comment.path)?.lines ?? [])
    const row: Row = { kind: 'comment', name: comment.id, file: section?.file ?? null, comment, adrift: !line }
    if (!section) elsewhere.unshift(row)
    else section.rows.splice(line ? section.rows.findIndex((other) => holds(other, line)) + 1 : 1, 0, row)
  }
  return elsewhere.concat(...Array.from(sections.values(), ({ rows }) => rows))
}

/** Where a row of an earlier list is now: itself, else as far into its file, else the next file that is left. */
export function followRow(earlier: Row[], index: number, rows: Row[]): number {
  const row = earlier[index]
  if (!row) return 0
  const inFile = (other: Row) => other.file?.path === row.file?.path
  const same = rows.findIndex((other) => other.name === row.name && inFile(other))
  if (same >= 0) return same
  const start = rows.findIndex(inFile)
  if (start >= 0) return Math.min(start + index - earlier.findIndex(inFile), rows.findLastIndex(inFile))
  const later = new Set(earlier.slice(index).map(({ file }) => file?.path))
  const next = rows.findIndex(({ file }) => later.has(file?.path))
  return next >= 0 ? next : rows.length - 1
}
