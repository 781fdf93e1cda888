const WORD = /(?:[^\s"']|"[^"]*"|'[^']*')+/g

/** Quotes hold a word together. No shell is involved, so `$`, `*` and `\` are themselves. Null while a quote is open. */
export function wordsOf(line: string): string[] | null {
  if (line.replace(WORD, '').trim() !== '') return null
  return (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

export function lineOf(words: string[]): string {
  return words.map((word) => (/^[^\s"']+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(' ')
}
