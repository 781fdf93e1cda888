/** Controls, format and direction marks, and whatever else is drawn as nothing or passes for a space. */
const HIDDEN = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`
const inLine = new RegExp(`((?:(?! )${HIDDEN})+)`, 'u')
const inBlock = new RegExp(`((?:(?![ \\t\\n])${HIDDEN})+)`, 'u')

const names: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

function nameOf(character: string): string {
  return names[character] ?? `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`
}

/** Splits text into plain runs and the names of hidden ones. In a block, tabs and line feeds are layout. */
export function reveal(text: string, block: boolean): { text: string; hidden: boolean }[] {
  return text
    .split(block ? inBlock : inLine)
    .map((run, index) =>
      index % 2 ? { text: Array.from(run, nameOf).join(' '), hidden: true } : { text: run, hidden: false },
    )
    .filter((run) => run.text !== '')
}
