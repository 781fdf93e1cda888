import { operatorOf, type Operator } from '../../access/shell/part.ts'
import { wordSet } from '../../access/shell/words.ts'
import { tokensOf } from './tokens.ts'

/** `control` is a condition, a loop or a function: nothing says whether what it holds ran. */
type Grouping = 'subshell' | 'braces' | 'control'

export interface Command {
  /** As written, with their quotes. */
  words: string[]
  redirects: string[]
  group: { kind: Grouping; body: Command[] } | null
  negated: boolean
  /** What joins it to the next command. A new line and the end count as `;`. */
  next: Operator
}

const deepestNesting = 32
const openers = new Map<string, [Grouping, string]>([
  ['(', ['subshell', ')']],
  ['{', ['braces', '}']],
  ['if', ['control', 'fi']],
  ['case', ['control', 'esac']],
  ...['for', 'select', 'while', 'until'].map((name): [string, [Grouping, string]] => [name, ['control', 'done']]),
])
const dividers = wordSet('then else elif do')
const blank = (): Command => ({ words: [], redirects: [], group: null, negated: false, next: ';' })

/** A script's commands, as far as their exit codes go. A function's head becomes the word `function`. Null if it cannot be read. */
export function readScript(source: string): Command[] | null {
  const tokens = tokensOf(source)
  if (!tokens) return null
  const outer: { list: Command[]; command: Command; closer: string }[] = []
  let list: Command[] = []
  let command = blank()
  let closer = ''
  const end = (next: Operator): void => {
    if (command.words.length > 0 || command.redirects.length > 0 || command.group) list.push({ ...command, next })
    command = blank()
  }

  for (const [index, { type, source: text }] of tokens.entries()) {
    const isSyntax = type === 'operator' || command.words.length === 0
    const opens = isSyntax ? openers.get(text) : undefined
    const inTest = command.words[0] === '[[' && command.words.at(-1) !== ']]'
    if (inTest) command.words.push(text)
    else if (type === 'redirect') command.redirects.push(text)
    else if (text === '(' && tokens[index + 1]?.source === ')') command.words = ['function']
    else if (command.words[0] === 'function') end(';')
    else if (opens) {
      if (outer.length >= deepestNesting || command.words.some((word) => word !== 'time')) return null
      const body: Command[] = []
      outer.push({ list, closer, command: { ...command, words: [], group: { kind: opens[0], body } } })
      list = body
      closer = opens[1]
      command = blank()
    } else if (isSyntax && text === closer) {
      end(';')
      const resumed = outer.pop()
      if (resumed) ({ list, command, closer } = resumed)
    } else if (text === ')' && closer !== 'esac') return null
    else if (type === 'operator') end(operatorOf(text) ?? ';')
    else if (isSyntax && text === '!') command.negated = true
    else if (isSyntax && dividers.has(text)) end(';')
    else command.words.push(text)
  }
  end(';')
  return outer.length === 0 ? list : null
}
