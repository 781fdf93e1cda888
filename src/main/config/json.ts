import { getNodeValue, parseTree, printParseErrorCode, type ParseError } from 'jsonc-parser'
import { Refusal } from '../../shared/errors.ts'

/** JSON that a person wrote: comments and trailing commas are fine. `at` names the file and the line of an offset. */
export function readJson(file: string, text: string) {
  const at = (offset: number): string => `${file}, line ${text.slice(0, offset).split('\n').length}`
  const errors: ParseError[] = []
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  const [error] = errors
  if (error) {
    const cause = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&')
    throw new Refusal(`${at(error.offset)}: ${cause.toLowerCase()}`)
  }
  // Its objects have no prototype, which other libraries trip over.
  const value: unknown = root && structuredClone(getNodeValue(root))
  return { root, value, at }
}
