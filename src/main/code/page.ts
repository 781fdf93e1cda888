export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`
}

/** Whole lines within a number of bytes. */
export class Page {
  readonly lines: string[] = []
  room: number

  constructor(bytes: number) {
    this.room = bytes
  }

  /** Returns false, and adds nothing, when the line does not fit. */
  add(line: string): boolean {
    const size = Buffer.byteLength(line) + 1
    if (size > this.room) return false
    this.room -= size
    this.lines.push(line)
    return true
  }

  /** Adds lines until one does not fit, and returns whether all did. */
  fill(lines: readonly string[]): boolean {
    return lines.every((line) => this.add(line))
  }
}
