const MAX_CHARS = 8192

/** The start of some output, for a failure's message. */
export class Excerpt {
  text = ''

  add(line: string): void {
    if (this.text.length < MAX_CHARS && (line !== '' || this.text !== '')) this.text += `${line}\n`
  }
}
