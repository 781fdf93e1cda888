import stripAnsi from 'strip-ansi'

const SHOWN_CHARS = 32 * 1024
/** Anything shorter would blot out ordinary words. */
const SHORTEST_SECRET = 4

/** The end of what a server printed, in memory only, and the secrets that are to be taken out of all that it says. */
export class ServerLog {
  #secrets: string[] = []
  #text = ''

  hide(secret: string | undefined): void {
    if (!secret) return
    const forms = [secret.replace(/^(Bearer|Basic) /i, '')].flatMap((bare) => [
      bare,
      JSON.stringify(bare).slice(1, -1),
      encodeURIComponent(bare.toWellFormed()),
    ])
    const all = new Set([...this.#secrets, ...forms.filter((form) => form.length >= SHORTEST_SECRET)])
    this.#secrets = [...all].toSorted((a, b) => b.length - a.length)
  }

  redact(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text)
  }

  write(text: string): void {
    this.#text += text
    // Redacted before the cut, which could leave half a secret that no longer matches.
    if (this.#text.length > 2 * SHOWN_CHARS) this.#text = this.redact(this.#text).slice(-SHOWN_CHARS)
  }

  /** A line of Warrant's own. */
  notice(text: string): void {
    this.write(`${this.#text === '' || this.#text.endsWith('\n') ? '' : '\n'}[warrant] ${text}\n`)
  }

  read(): string {
    return this.redact(stripAnsi(this.#text)).slice(-SHOWN_CHARS)
  }
}
