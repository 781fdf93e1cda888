import { isMap, isScalar, LineCounter, parseDocument } from 'yaml'
import { Refusal } from '../../shared/errors.ts'

const NAME_CHARS = 64
const DESCRIPTION_CHARS = 1024

const isFence = (line: string): boolean => line.trimEnd() === '---'

/** A SKILL.md's name and description. Other agents take the folder's name where it gives none, and so does this. */
export function parseSkill(file: string, text: string, folderName: string): { name: string; description: string } {
  const malformed = (line: number, why: string) => new Refusal(`${file}, line ${line}: ${why}`)
  // Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  const lines = text.replaceAll('\u00a0', ' ').split('\n')
  const opening = lines.findIndex((line) => line.trim() !== '')
  if (!isFence(lines[opening] ?? ''))
    throw malformed(Math.max(opening, 0) + 1, 'a skill starts with ---, then its name and description, then ---.')
  const closing = lines.findIndex((line, index) => index > opening && isFence(line))
  if (closing < 0) throw malformed(opening + 1, 'no line with --- closes the front matter that starts here.')

  const lineCounter = new LineCounter()
  const lineAt = (offset: number): number => opening + 1 + lineCounter.linePos(offset).line
  // In the failsafe schema every value is text, also a name such as 2048.
  const options = { schema: 'failsafe', lineCounter, prettyErrors: false }
  const { errors, contents } = parseDocument(lines.slice(opening + 1, closing).join('\n'), options)
  const [error] = errors
  if (error) {
    const hint = error.code === 'BLOCK_AS_IMPLICIT_KEY' ? ' Put a value that holds ": " in quotes.' : ''
    throw malformed(lineAt(error.pos[0]), `${error.message}.${hint}`)
  }

  function valueOf(key: string): { value: string; line: number } {
    const node = isMap(contents) ? contents.get(key, true) : undefined
    if (!node) return { value: '', line: opening + 1 }
    const line = lineAt(node.range?.[0] ?? 0)
    if (!isScalar(node)) throw malformed(line, `${key} must be text. Put it in quotes.`)
    return { value: (node.source ?? '').replace(/\s+/g, ' ').trim(), line }
  }
  const name = valueOf('name')
  const description = valueOf('description')
  if (name.value.length > NAME_CHARS) throw malformed(name.line, `name may have at most ${NAME_CHARS} characters.`)
  if (!description.value) throw malformed(description.line, 'a description must say when to use the skill.')
  return {
    name: name.value || folderName,
    description: Array.from(description.value).slice(0, DESCRIPTION_CHARS).join(''),
  }
}
