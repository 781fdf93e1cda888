import { isDeepStrictEqual } from 'node:util'
import { patch } from '@decimalturn/toml-patch'
import { diffArrays } from 'diff'
import { parse, stringify, type TomlTable, type TomlValue } from 'smol-toml'
import { Refusal } from '../../shared/errors.ts'
import { addSection, isComment, renameSection } from './toml-sections.ts'

/** With an entry, toml-patch removes the comments around it, even one that heads the next table. They are put back. */
function withComments(before: string, edited: string): string {
  const old = before.split('\n')
  const changes = diffArrays(old, edited.split('\n'))
  const moved = new Set(changes.flatMap(({ added, value }) => (added ? value : [])))
  const lines: string[] = []
  let at = 0
  for (const { value, added, removed } of changes) {
    // A new top-level key is put right before the first table, which would part that table from its comment.
    if (added && old[at]?.startsWith('[') && isComment(lines.at(-1) ?? '')) {
      const aboveComment = lines.findLastIndex((line) => !isComment(line))
      lines.splice(lines[aboveComment] === '' ? aboveComment : aboveComment + 1, 0, ...value)
      continue
    }
    for (const line of value) {
      if (!removed) lines.push(line)
      else if (isComment(line) && !moved.has(line)) {
        if (old[at - 1] === '' && lines.at(-1)) lines.push('')
        lines.push(line)
      }
      if (!added) at++
    }
  }
  return lines.join('\n')
}

const isTable = (value: TomlValue | undefined): value is TomlTable =>
  typeof value === 'object' && !Array.isArray(value) && !(value instanceof Date)

const holds = (text: string, values: object): boolean => isDeepStrictEqual(parse(text), parse(stringify(values)))

/** Null where the result would not hold `values`. */
function patched(text: string, values: object): string | null {
  try {
    const edited = patch(text, values, { inlineTableStart: 2 })
    // What looks like a comment can be a line of a long string.
    return [withComments(text, edited), edited].find((candidate) => holds(candidate, values)) ?? null
  } catch {
    return null
  }
}

const namesIn = (value: TomlValue | undefined): string[] =>
  isTable(value) && Object.values(value).every(isTable) ? Object.keys(value) : []

/** toml-patch would write a new provider or server as one long line at the top, and tear a renamed one apart. */
function patchedBySection(text: string, values: Record<string, unknown>): string | null {
  const before = parse(text)
  let edited = text
  for (const [group, tables] of Object.entries(parse(stringify(values)))) {
    const [had, has] = [namesIn(before[group]), namesIn(tables)]
    const gone = had.filter((name) => !has.includes(name))
    for (const name of has.filter((each) => !had.includes(each))) {
      const old = gone.shift()
      const renamed = old === undefined ? edited : renameSection(edited, { group, name: old }, name)
      edited = renamed === edited && isTable(tables) ? addSection(edited, { group, name }, tables[name]) : renamed
    }
  }
  return patched(edited, values)
}

/** The text changed to hold `values`. Its layout stays, and so does every comment that has a line to itself. */
export function editToml(text: string, values: Record<string, unknown>): string {
  // A group that is written as an inline table can have no sections.
  const edited = patchedBySection(text || '\n', values) ?? patched(text, values)
  if (edited === null)
    throw new Refusal('This change would damage other settings, so it was not saved. Make it in config.toml itself.')
  return edited
}
