import { isAssignment, quoteWords, withoutQuoted, type Word } from './words.ts'

// How a command is written, as far as that decides whether it can be run again or taken for another.

/** Whether it is only programs joined by `&&`. A shell that is given a script may add a pipe or a variable. */
export const isChain = (source: string): boolean =>
  !/[<>|;&!$`\n]/.test(withoutQuoted(source).replaceAll('&&', '')) && !/sh -\w*c\b/.test(source)

/** Without a final `2>&1`, which changes nothing where both streams are read as one. */
export const withoutMerge = (source: string): string => source.trim().replace(/(?<!\s)\s+2>&1$/, '')

export const runsCommand = ({ text, literal }: Word): boolean => !literal && /\$\((?!pwd)|`/.test(text)

/** Shell text that means the same in another shell. Null for a word whose value only that run of the shell knew. */
export function writeWord(word: Word): string | null {
  const { text, literal } = word
  const start = isAssignment(word) ? text.indexOf('=') + 1 : 0
  if (literal) return text.slice(0, start) + quoteWords([text.slice(start)])
  const known = /\$(?:\(pwd\)|\{(?:PWD|HOME|\w*PATH)\}|(?:PWD|HOME|\w*PATH)\b)/g
  return /^[\w@%+=:,./*?~[\]-]*$/.test(text.replaceAll(known, '')) ? text.replaceAll(known, '"$&"') : null
}
