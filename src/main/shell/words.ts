import { posix } from 'node:path'

/** A word without its quoting. Unless it is `literal`, bash will expand it, and `text` has the expansions as written. */
export type Word = { text: string; literal: boolean }

const piece = /'([^']*)'|\$'((?:[^'\\]|\\.)*)'|\$?"((?:[^"\\]|\\.)*)"|\\(.)|([^'"\\$]+|.)/gs
const expanding = /[$`*?[(]|(?:^|[=:])~/
const mostAlternatives = 64

/** `bare` is the word with all that was quoted blanked out: only there is punctuation special. */
function unquote(source: string): Word & { bare: string } {
  let text = ''
  let bare = ''
  let literal = true
  for (const [whole, single, ansi, double, escaped, unquoted] of source.matchAll(piece)) {
    bare += unquoted ?? '_'
    if (whole.startsWith('$')) literal = false
    if (double !== undefined) {
      if (/[$`]/.test(double.replaceAll(/\\./gs, ''))) literal = false
      text += double.replaceAll(/\\(?:([$`"\\])|\n)/g, '$1')
    } else if (ansi !== undefined) text += decodeEscapes(ansi)
    else if (escaped !== '\n') text += single ?? escaped ?? unquoted
  }
  return { text, bare, literal: literal && !expanding.test(bare) && !hasBraces(bare) }
}

function hasBraces(bare: string): boolean {
  const opening = bare.indexOf('{')
  return opening >= 0 && /,|\.\./.test(bare.slice(opening))
}

/** The escapes of `$'...'`. */
function decodeEscapes(text: string): string {
  const escape = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8})|([nt'"\\]))/g
  return text.replaceAll(escape, (_, octal?: string, hex?: string, sign = '') => {
    if (octal) return String.fromCharCode(parseInt(octal, 8) % 256)
    if (hex) return String.fromCodePoint(Math.min(parseInt(hex.slice(1), 16), 0x10ffff))
    return sign.replace('n', '\n').replace('t', '\t')
  })
}

export function readWord(source: string): Word {
  const { text, literal } = unquote(source)
  return { text, literal }
}

/** Shell text with all that is quoted blanked out. */
export const withoutQuoted = (source: string): string => unquote(source).bare

/** All that could be a word, also inside quotes: for a search that may find too much. */
export const looseWords = (source: string): string[] => source.split(/[\s"';&|()]+/)

/** As `readWord`, but `{a,b}` becomes two words. */
export function readAlternatives(source: string): Word[] {
  const { text, literal, bare } = unquote(source)
  if (!hasBraces(bare)) return [{ text, literal }]
  const texts = [text]
  for (let index = 0; index < texts.length && texts.length < mostAlternatives;) {
    const current = texts[index] ?? ''
    const group = /(?<!\$)\{([^{},]*,[^{}]*)\}/.exec(current)
    if (group?.[1]) {
      const [before, after] = [current.slice(0, group.index), current.slice(group.index + group[0].length)]
      texts.splice(index, 1, ...group[1].split(',', mostAlternatives).map((choice) => before + choice + after))
    } else index++
  }
  return texts.filter(Boolean).map((each) => ({ text: each, literal: false }))
}

export function quoteWords(texts: string[]): string {
  const quote = (text: string) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`)
  return texts.map(quote).join(' ')
}

export const isAssignment = ({ text }: Word): boolean => /^[A-Za-z_]\w*=/.test(text)
export const textsOf = (words: Word[]): string[] => words.map((word) => word.text)

/** In lower case, because macOS finds `RM` too. */
export const programName = (path = ''): string => posix.basename(path).toLowerCase()

export const wordSet = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/))

/** A table whose keys may each list several names. */
export const byName = <Value>(table: Record<string, Value>): ReadonlyMap<string, Value> =>
  new Map(Object.entries(table).flatMap(([names, value]) => names.split(' ').map((name) => [name, value])))
