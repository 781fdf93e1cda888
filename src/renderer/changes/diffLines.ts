export interface DiffLine {
  kind: 'hunk' | 'context' | 'added' | 'removed' | 'note'
  /** In the old file for a removed line, else in the new one. */
  number: number | null
  text: string
}

/** Numbers the lines of unified hunks. Patch parsers refuse a hunk that is cut short, as a large change's is. */
export function diffLines(diff: string): DiffLine[] {
  let before = 0
  let after = 0
  const lines = diff === '' ? [] : diff.replace(/\n$/, '').split('\n')
  return lines.map((line): DiffLine => {
    const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line)
    if (header) {
      before = Number(header[1])
      after = Number(header[2])
      return { kind: 'hunk', number: null, text: line }
    }
    const text = line.slice(1)
    if (line.startsWith('+')) return { kind: 'added', number: after++, text }
    if (line.startsWith('-')) return { kind: 'removed', number: before++, text }
    if (line.startsWith('\\')) return { kind: 'note', number: null, text: text.trim() }
    before++
    return { kind: 'context', number: after++, text }
  })
}
