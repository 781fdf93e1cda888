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
