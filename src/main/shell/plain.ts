import { operatorOf, type Operator, type Part, type Script } from './part.ts'
import { readWord, textsOf, wordSet, type Word } from './words.ts'

// Allow rules rest on this small grammar and not on tree-sitter, which accepts text that bash reads
// otherwise: it takes `a<newline>\b` for one command, and `a\<newline>b` for two words.
const boundary = String.raw`(?=[ \t\n;&|]|$)`
const token = new RegExp(
  [
    String.raw`[ \t]+(?:\\\n)*`,
    String.raw`(?<redirect>[12]?>&[12]|(?:[12]?>>?|&>|0?<)[ \t]*/dev/null)${boundary}`,
    String.raw`(?<operator>&&|\|[|&]?|&(?!>)|[;\n])`,
    String.raw`(?!#)(?<word>(?:[^ \t\n;&|<>()'"\\]|\\[^\n]|'[^']*'|"(?:[^"\\]|\\[^])*")+)${boundary}`,
  ].join('|'),
  'y',
)

const hidden = /(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/u
const keywords = wordSet('! { } ]] case coproc do done elif else esac fi for function if in select then until while')
const assigning = wordSet(`
  alias declare enable export getopts hash let local mapfile read readarray readonly typeset unset`)

export type PlainScript = { parts: Part[]; redirects: boolean }

/** The parts of a script that is only literal words, joined by operators. Null for any other. */
export function readPlainly({ source, after: first, shell }: Script): PlainScript | null {
  if (hidden.test(source)) return null
  const parts: Part[] = []
  let words: Word[] = []
  let after: Operator = first
  let redirects = false
  let unfinished = false
  const text = `${source}\n`
  for (token.lastIndex = 0; token.lastIndex < text.length;) {
    const groups = token.exec(text)?.groups
    if (!groups) return null
    if (groups.word) words.push(readWord(groups.word))
    if (groups.redirect) redirects = unfinished = true
    if (!groups.operator || (groups.operator === '\n' && words.length === 0)) continue
    if (!isSimpleCommand(words)) return null
    const next = operatorOf(groups.operator) ?? ';'
    const forked = next === '|' || next === '&' || (after === '|' && parts.length > 0)
    parts.push({ words, after, shell: forked ? { parent: shell } : shell, background: next === '&' })
    unfinished = next !== ';' && next !== '&'
    after = next
    words = []
  }
  // The new line added above would turn a final backslash into a continuation.
  return unfinished || words.length > 0 ? null : { parts, redirects }
}

function isSimpleCommand(words: Word[]): boolean {
  const name = words[0]?.text
  return !!name && !keywords.has(name) && !name.includes('=') && words.every((word) => word.literal)
}

/** Such a builtin can change what later parts run, and evaluates a name like `a[$(b)]` even when it is quoted. */
export function touchesVariables({ words }: Part): boolean {
  const [name = '', ...rest] = textsOf(words)
  if (name === 'printf' || name === 'test' || name === '[') return rest.some((text) => text.startsWith('-v'))
  return assigning.has(name) || (name === 'wait' && rest.some((text) => text.startsWith('-')))
}
