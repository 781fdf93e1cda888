import type { Part } from './part.ts'
import type { ReadCommand } from './read.ts'
import { textsOf, wordSet, type Word } from './words.ts'

const LOOKING = wordSet(`
  cat cd cut diff echo env file grep head less ls nl printf pwd rg sleep sort stat tail tree true type wc which`)
const LOOKING_IN_GIT = wordSet('blame diff grep log show status')

function looks(words: Word[]): boolean {
  const [program = '', ...rest] = textsOf(words)
  if (program === 'git') return LOOKING_IN_GIT.has(rest[0] ?? '')
  if (program === 'sed') return rest[0] === '-n'
  if (program === 'find') return !rest.some((text) => /^-(delete|exec)/.test(text))
  return LOOKING.has(program)
}

/** The paths that a command's output is redirected to. */
export const outputsOf = (parts: Part[]): string[] => parts.flatMap(({ outputs = [] }) => textsOf(outputs))

/** Whatever is not known only to look may have changed something, also among the files that snapshots leave out. */
export const onlyLooks = ({ parts }: ReadCommand): boolean =>
  parts.every(({ words }) => looks(words)) && outputsOf(parts).every((path) => path.startsWith('/dev/'))
