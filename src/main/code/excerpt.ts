import { Refusal } from '../../shared/errors.ts'
import { scanLines } from './lines.ts'
import { counted, Page } from './page.ts'

/** For the last line, which says how to go on. */
const FOOTER_BYTES = 80

export interface Wanted {
  from?: number | undefined
  to?: number | undefined
  bytes: number
  width?: number
  hide?: (line: string) => string
  signal: AbortSignal
}

/** A range of a file as numbered lines, within `bytes`. `outcome` is for the timeline. */
export async function readExcerpt(real: string, wanted: Wanted): Promise<{ text: string; outcome: string }> {
  const { from = 1, to = Infinity, bytes, signal } = wanted
  if (to < from) throw new Refusal(`end_line ${to} is before start_line ${from}.`)
  const page = new Page(bytes - FOOTER_BYTES)
  const total = await scanLines(real, {
    from,
    // One line always fits, even at three bytes a character, so that reading on makes progress.
    width: Math.min(wanted.width ?? Infinity, Math.floor((page.room - 32) / 3)),
    hide: wanted.hide,
    signal,
    take: (line, number) => number <= to && page.add(`${number}\t${line}`),
  })
  if (total === 0) return { text: '[The file is empty.]', outcome: 'empty' }
  if (total !== null && total < from)
    throw new Refusal(`${real} has only ${counted(total, 'line')}, so it has no line ${from}.`)
  const last = from + page.lines.length - 1
  const footer = total === null ? `[More follows: go on with start_line ${last + 1}.]` : '[End of file.]'
  return {
    text: [...page.lines, footer].join('\n'),
    outcome: last === from ? `line ${from}` : `lines ${from}–${last}`,
  }
}
