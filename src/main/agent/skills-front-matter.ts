import { isMap, isScalar, parseDocument } from 'yaml'
import { Refusal } from '../../shared/errors.ts'

const NAME_CHARS = 64
const DESCRIPTION_CHARS = 1024

const isFence = (line: string): boolean => line.trimEnd() === '---'

/** In the failsafe schema every value is text, also a name such as 2048. */
function inYaml(lines: string[], key: string) {
  const { errors, contents } = parseDocument(lines.join('\n'), { schema: 'failsafe' })
  const node = errors.length === 0 && isMap(contents) ? contents.get(key, true) : undefined
  return isScalar(node) ? node : undefined
}

/**
 * People write sentences here, and other agents read them even where YAML would not: with a colon or a `#`, or
 * starting with a bracket. So a key is read by itself, and as plain text unless it is quoted or a block.
 */
function valueIn(lines: string[], key: string): { value: string; index: number } {
  const label = new RegExp(`^${key}[ \\t]*:`)
  const index = lines.findIndex((line) => label.test(line))
  const next = lines.findIndex((line, at) => at > index && /^([\w-]+:(\s|$)|#)/.test(line))
  const own = index < 0 ? [] : lines.slice(index, next < 0 ? undefined : next)
  const node = inYaml(lines, key) ?? inYaml(own, key)
  const isSentence = key === 'description' && index >= 0 && node?.type === 'PLAIN' && node.source
  const value = node && !isSentence ? (node.source ?? '') : own.join('\n').replace(label, '')
  return { value: value.replace(/\s+/g, ' ').trim(), index }
}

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

  function valueOf(key: string): { value: string; line: number } {
    const { value, index } = valueIn(lines.slice(opening + 1, closing), key)
    return { value, line: opening + index + 2 }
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
