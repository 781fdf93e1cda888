import type { Word } from './words.ts'

/** A shell process. A `cd` holds for the later parts of its shell and of that shell's children. */
export type Shell = { parent: Shell | null }

const operators = [';', '&', '&&', '||', '|'] as const
export type Operator = (typeof operators)[number]

/** One program or builtin with its arguments. */
export type Part = {
  words: Word[]
  /** The assignments before it. */
  variables?: Word[]
  /** What joins it to the part before. A new line and the start count as `;`. */
  after: Operator
  shell: Shell
  /** The text of its here-document or here-string. */
  input?: string
  /** The files that its output is redirected to. */
  outputs?: Word[]
  /** `&` follows it, or the group that it ends. */
  background?: boolean
  /** `!` inverts its exit code. */
  negated?: boolean
}

/** Shell code that is yet to be read, such as the argument of `bash -c`. */
export type Script = { source: string; after: Operator; shell: Shell }

/** A whole command, in a shell of its own. */
export const scriptOf = (source: string): Script => ({ source, after: ';', shell: { parent: null } })

export function operatorOf(token: string): Operator | undefined {
  return token === '|&' ? '|' : operators.find((each) => each === token)
}
