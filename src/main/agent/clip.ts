const MARK = '\n[... cut ...]\n'

/** The text in at most `limit` bytes: whole, or its head and tail. */
export function clip(text: string, limit: number): string {
  const bytes = Buffer.from(text)
  if (bytes.length <= limit) return bytes.toString()
  // A character cut in two comes back as up to three replacements of three bytes.
  const half = Math.max(1, Math.floor((limit - MARK.length) / 2) - 6)
  return `${bytes.subarray(0, half).toString()}${MARK}${bytes.subarray(-half).toString()}`
}

/** The longest start of the text that fits, in whole characters. */
export function startOf(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read)
}
