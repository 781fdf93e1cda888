import { Refusal } from '../../shared/errors.ts'
import { LINE_CUT, scanLines, type Scan } from './lines.ts'
import { counted, Page } from './page.ts'

/** For the last line, which says how to go on. */
const FOOTER_BYTES = 80

interface Wanted extends Pick<Scan, 'hide' | 'signal'> {
  from?: number | undefined
  to?: number | undefined
  bytes: number
  width?: number
}

/** A range of a file as numbered lines, within `bytes`. `outcome` is for the timeline. `range` is null if a line was cut. */
export async function readExcerpt(real: string, wanted: Wanted) {
  const { from = 1, to = Infinity, bytes, hide, signal } = wanted
  if (to < from) throw new Refusal(`end_line ${to} is before start_line ${from}.`)
  const page = new Page(bytes - FOOTER_BYTES)
  // One line always fits, even at three bytes a character, so that reading on makes progress.
  const width = Math.min(wanted.width ?? Infinity, Math.floor((page.room - 32) / 3))
  const take = (line: string, number: number): boolean => number <= to && page.add(`${number}\t${line}`)
  const total = await scanLines(real, { from, width, hide, signal, take })
  if (total === 0) return { text: '[The file is empty.]', outcome: 'empty', range: { from, to: 0, ends: true } }
  if (total !== null && total < from)
    throw new Refusal(`${real} has only ${counted(total, 'line')}, so it has no line ${from}.`)
  const last = from + page.lines.length - 1
  const footer = total === null ? `[More follows: go on with start_line ${last + 1}.]` : '[End of file.]'
  const outcome = last === from ? `line ${from}` : `lines ${from}–${last}`
  const range = page.lines.some((line) => line.endsWith(LINE_CUT)) ? null : { from, to: last, ends: total !== null }
  return { text: [...page.lines, footer].join('\n'), outcome, range }
}
