import type { Hunk } from '../../../shared/review.ts'

/** Splits unified hunks. Patch parsers refuse a hunk that is cut short, as a large change's is. */
export function hunksOf(diff: string): Hunk[] {
  const hunks: Hunk[] = []
  for (const line of diff.replace(/\n$/, '').split('\n')) {
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line)
    if (header) hunks.push({ oldStart: Number(header[1]), newStart: Number(header[2]), lines: [] })
    else hunks.at(-1)?.lines.push(line)
  }
  return hunks
}

export interface Line {
  /** Its place among all the lines of the file's diff. */
  index: number
  /** Counted from the old file, so that it stays the same when the new one changes elsewhere. */
  key: string
  hunk: number
  sign: ' ' | '+' | '-'
  text: string
  /** Where it is, or would be, in the old and in the new file. */
  before: number
  after: number
  unterminated: boolean
  /** The line that replaces it, or that it replaces. */
  partner: Line | null
}

export const numberOf = (line: Line) => (line.sign === '-' ? line.before : line.after)

export function linesOf(hunks: Hunk[]): Line[] {
  const lines: Line[] = []
  for (const [hunk, { oldStart, newStart, lines: texts }] of hunks.entries()) {
    let [before, after, added] = [oldStart, newStart, 0]
    let removed: Line[] = []
    for (const text of texts) {
      const previous = lines.at(-1)
      if (text.startsWith('\\')) {
        if (previous) previous.unterminated = true
        continue
      }
      const sign = text[0] === '+' || text[0] === '-' ? text[0] : ' '
      if (sign === ' ' || (sign === '-' && added > 0)) [removed, added] = [[], 0]
      const partner = sign === '+' ? (removed[added++] ?? null) : null
      const key = `${before}${sign}${added}`
      const line: Line = {
        index: lines.length,
        key,
        hunk,
        sign,
        text: text.slice(1),
        before,
        after,
        unterminated: false,
        partner,
      }
      if (partner) partner.partner = line
      if (sign === '-') removed.push(line)
      if (sign !== '+') before++
      if (sign !== '-') after++
      lines.push(line)
    }
  }
  return lines
}
