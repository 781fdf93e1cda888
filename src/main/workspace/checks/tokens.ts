/** A redirect's `source` is its operator and its target. A here-document's has the body too. */
export interface Token {
  type: 'word' | 'operator' | 'redirect'
  source: string
}

const blank = /(?:[ \t]|\\\n)+|#[^\n]*/y
const redirect = /(?:\d*(?:<<<|<<-?|<[&>]?|>[>&|]?)|&>>?)(?!\()/y
const operator = /&&|\|[|&]?|;;?&?|[&\n)]|\((?!\()/y
const singleQuoted = /\\[^]|'[^']*'|\$'(?:[^'\\]|\\[^])*'/y
const escapedOrTicked = /\\[^]|`(?:[^`\\]|\\[^])*`/y
const closers: Record<string, string> = { '(': ')', '{': '}', '"': '"' }

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at
  return pattern.exec(text)?.[0] ?? ''
}

/** Where the word that starts at `start` ends. Null if a quote or a bracket stays open. */
function endOfWord(text: string, start: number): number | null {
  const open: string[] = []
  let at = start
  while (at < text.length) {
    const char = text.charAt(at)
    const inside = open.at(-1)
    const quoted = matchAt(escapedOrTicked, text, at) || (inside === '"' ? '' : matchAt(singleQuoted, text, at))
    const next = text.charAt(at + 1)
    if (quoted) at += quoted.length - 1
    else if (char === inside) open.pop()
    else if (char === '$' && (next === '(' || next === '{')) open.push(closers[text.charAt(++at)] ?? '')
    else if (inside !== '"') {
      if (char === "'" || char === '`') return null
      if (char === '"') open.push(char)
      else if (char === '(' && (inside || at === start || /[=<>]/.test(text.charAt(at - 1)))) open.push(')')
      else if (!inside && /[ \t\n;&|()<>]/.test(char) && !(/[<>]/.test(char) && next === '(')) break
    }
    at++
  }
  return open.length === 0 && at > start ? at : null
}

/**
 * Splits a script as bash does, or gives null. Evidence does not rest on tree-sitter, which takes a while to load
 * and files what follows a here-document under its redirect.
 */
export function tokensOf(text: string): Token[] | null {
  const tokens: Token[] = []
  let awaited: { token: Token; last: string; indented: boolean }[] = []
  let at = 0

  function readBodies(): void {
    for (const { token, last, indented } of awaited) {
      while (at < text.length) {
        const line = matchAt(/[^\n]*/y, text, at)
        at += line.length + 1
        if ((indented ? line.replace(/^\t+/, '') : line) === last) break
        token.source += `\n${line}`
      }
    }
    awaited = []
  }

  while (at < text.length) {
    const skipped = matchAt(blank, text, at)
    at += skipped.length
    if (skipped) continue
    const arrow = matchAt(redirect, text, at)
    const joint = arrow ? '' : matchAt(operator, text, at)
    at += arrow.length + joint.length
    if (joint) {
      tokens.push({ type: 'operator', source: joint })
      if (joint === '\n') readBodies()
      continue
    }
    at += matchAt(/[ \t]*/y, text, at).length
    const end = endOfWord(text, at)
    if (end === null) return null
    const word = text.slice(at, end)
    const token: Token = { type: arrow ? 'redirect' : 'word', source: arrow + word }
    if (/^\d*<<-?$/.test(arrow))
      awaited.push({ token, last: word.replaceAll(/['"\\]/g, ''), indented: arrow.endsWith('-') })
    tokens.push(token)
    at = end
  }
  return tokens
}
