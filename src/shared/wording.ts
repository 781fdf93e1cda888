/** A list for a sentence, which says how many it leaves out. */
export function listOf(names: string[], most = 5): string {
  return `${names.slice(0, most).join(', ')}${names.length > most ? ` and ${names.length - most} more` : ''}`
}
