import type { Word } from './words.ts'

export type Arguments = {
  /** By name, such as `-r` or `--force`, with every value given for it. */
  options: Map<string, Word[]>
  operands: Word[]
}

/**
 * Reads arguments as getopt does. `valued` lists the options that take a value.
 * With `leading`, options end at the first operand, as they do for a program that runs another.
 */
export function readOptions(words: Word[], valued: string, order: 'leading' | 'anywhere'): Arguments {
  const takesValue = valued.split(' ')
  const options = new Map<string, Word[]>()
  const operands: Word[] = []
  const rest = words.values()
  const add = (name: string, value?: Word) => {
    const values = options.get(name) ?? []
    options.set(name, values)
    if (value) values.push(value)
  }
  for (const word of rest) {
    const { text } = word
    if (text === '--') break
    if (!text.startsWith('-')) {
      operands.push(word)
      if (order === 'leading') break
    } else if (text.startsWith('--')) {
      const [name = text] = text.split('=', 1)
      if (name !== text) add(name, { ...word, text: text.slice(name.length + 1) })
      else add(name, takesValue.includes(name) ? rest.next().value : undefined)
    } else {
      for (let index = 1; index < text.length; index++) {
        const name = `-${text[index]}`
        if (takesValue.includes(name)) {
          add(name, index + 1 < text.length ? { ...word, text: text.slice(index + 1) } : rest.next().value)
          break
        }
        add(name)
      }
    }
  }
  return { options, operands: [...operands, ...rest] }
}

/** Long options may be shortened, as in `rm --rec`. */
export function hasOption({ options }: Arguments, ...names: string[]): boolean {
  return [...options.keys()].some((given) => names.some((name) => name.startsWith(given)))
}

export function valuesOf({ options }: Arguments, ...names: string[]): Word[] {
  return names.flatMap((name) => options.get(name) ?? [])
}
