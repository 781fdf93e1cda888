const MAX_CHARS = 400

/** A line as a refusal shows it: of bounded length, with control characters other than tab spelled out. */
export function quoteLine(line: string): string {
  const shown = line
    .slice(0, MAX_CHARS)
    .toWellFormed()
    .replace(/(?!\t)\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`)
  return line.length > MAX_CHARS ? `${shown}… (${line.length - MAX_CHARS} more characters)` : shown
}
