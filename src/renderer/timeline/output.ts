import stripAnsi from 'strip-ansi'

/** Output as a terminal would leave it, roughly: no escape codes, and only the last state of a redrawn line. */
export function plainOutput(output: string): string {
  return stripAnsi(output)
    .split('\n')
    .map((line) => line.split('\r').findLast((state) => state !== '') ?? '')
    .join('\n')
    .trimEnd()
}
