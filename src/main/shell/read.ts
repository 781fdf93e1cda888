import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { type Part, type Script, scriptOf } from './part.ts'
import { readPlainly, touchesVariables } from './plain.ts'
import { findParts } from './syntax.ts'
import { unwrap } from './wrappers.ts'

export type ReadCommand = {
  /** Exactly what bash will run, or null if that cannot be read plainly. Only this can be allowed by a rule. */
  plain: Part[] | null
  /** All that it was seen to run, in order, also inside substitutions and behind wrappers. */
  parts: Part[]
  /** The same with the assignments that stand alone, which have no words. */
  statements: Part[]
}

const deepestNesting = 16
/** Nested scripts are read again at each level, so their total size has a limit of its own. */
const mostCharactersRead = 4 * limits.message

/** Refuses a command too large or too deeply nested to check, since a denied part could hide in it. */
export async function readCommand(command: string): Promise<ReadCommand> {
  if (Buffer.byteLength(command) > limits.message) {
    throw new Refusal(`The command is longer than ${formatSize(limits.message)}. Put long text in a file.`)
  }
  const parts: Part[] = []
  const statements: Part[] = []
  let characters = 0

  async function add(found: (Part | Script)[], depth: number): Promise<void> {
    for (const each of found) {
      if ('source' in each) characters += each.source.length
      if (depth > deepestNesting || characters > mostCharactersRead) {
        throw new Refusal('The command nests too many shells or wrappers to check. Write it more simply.')
      }
      if ('source' in each) await add(readPlainly(each)?.parts ?? (await findParts(each)), depth + 1)
      else if (each.words.length > 0) {
        const inner = unwrap(each, parts.at(-1))
        parts.push(each)
        statements.push(each)
        await add(inner, depth + 1)
      } else if (each.variables?.length) statements.push(each)
    }
  }

  const script = scriptOf(command)
  const plain = readPlainly(script)?.parts
  await add(plain ?? (await findParts(script)), 0)
  return { plain: plain && !plain.some(touchesVariables) ? plain : null, parts, statements }
}
