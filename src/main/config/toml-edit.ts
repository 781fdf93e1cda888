import { isDeepStrictEqual } from 'node:util'
import { parseDocument, patch } from '@decimalturn/toml-patch'
import { diffArrays } from 'diff'
import { parse, stringify, type TomlTable, type TomlValue } from 'smol-toml'
import { Refusal } from '../../shared/errors.ts'

const isComment = (line: string): boolean => line.trimStart().startsWith('#')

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

const sectionsIn = (text: string) => parseDocument(text).cst.filter((block) => 'items' in block)

/** Changes its header and those of the tables inside it, so that it stays where it is, with its comments. */
function renameSection(text: string, group: string, from: string, to: string): string {
  const lines = text.split('\n')
  for (const { key } of sectionsIn(text)) {
    const { value: path, loc } = key.item
    if (path[0] !== group || path[1] !== from) continue
    const renamed = path.with(1, to).map((name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name)))
    const header = lines[loc.start.line - 1] ?? ''
    lines[loc.start.line - 1] = header.slice(0, loc.start.column) + renamed.join('.') + header.slice(loc.end.column)
  }
  return lines.join('\n')
}

/** Puts it after the last of its group, or else at the end. */
function addSection(text: string, group: string, name: string, table: unknown): string {
  const lines = text.split('\n')
  const sections = sectionsIn(text)
  const last = sections.findLast(({ key }) => key.item.value[0] === group)
  // The comments above the next header are that table's.
  const lastEntry = last && last !== sections.at(-1) ? (last.items.findLast((item) => 'key' in item) ?? last.key) : null
  const at = lastEntry?.loc.end.line ?? lines.length
  const parts = [lines.slice(0, at).join('\n'), stringify({ [group]: { [name]: table } }), lines.slice(at).join('\n')]
  const trimmed = parts.map((part) => part.replace(/^\n+/, '').trimEnd())
  return `${trimmed.filter(Boolean).join('\n\n')}\n`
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
      const renamed = old === undefined ? edited : renameSection(edited, group, old, name)
      edited = renamed === edited && isTable(tables) ? addSection(edited, group, name, tables[name]) : renamed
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
