import { parse, stringify } from 'smol-toml'

const KEY = String.raw`(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')`
/** A header up to its second key, such as `[mcp_servers.docs`. */
const HEADER = new RegExp(String.raw`^(\s*)\[\s*(${KEY})\s*\.\s*(${KEY})`)

export const isComment = (line: string): boolean => line.trimStart().startsWith('#')

/** One of a group of named tables, such as `[mcp_servers.docs]`. */
export interface Section {
  group: string
  name: string
}

function keyOf(written: string): string | undefined {
  try {
    return Object.keys(parse(`${written} = 0`))[0]
  } catch {
    // A line of a long string can look like a header.
    return undefined
  }
}

function sectionAt(line: string): Partial<Section> {
  const [, , group, name] = HEADER.exec(line) ?? []
  return group && name ? { group: keyOf(group), name: keyOf(name) } : {}
}

/** Changes its header and those of the tables inside it, so that it stays where it is, with its comments. */
export function renameSection(text: string, { group, name }: Section, to: string): string {
  const start = stringify({ [group]: { [to]: {} } })
    .trim()
    .slice(0, -1)
  const renamed = (line: string): string => {
    const at = sectionAt(line)
    return at.group === group && at.name === name
      ? line.replace(HEADER, (_old, indent: string) => indent + start)
      : line
  }
  return text.split('\n').map(renamed).join('\n')
}

/** Puts it after the last of its group, or else at the end. */
export function addSection(text: string, { group, name }: Section, table: unknown): string {
  const lines = text.split('\n')
  const last = lines.findLastIndex((line) => sectionAt(line).group === group)
  let at = last < 0 ? -1 : lines.findIndex((line, index) => index > last && /^\s*\[/.test(line))
  if (at < 0) at = lines.length
  // The comments above the next header are that table's.
  else at = lines.findLastIndex((line, index) => index < at && line.trim() !== '' && !isComment(line)) + 1
  const parts = [lines.slice(0, at).join('\n'), stringify({ [group]: { [name]: table } }), lines.slice(at).join('\n')]
  return `${parts
    .map((part) => part.replace(/^\n+/, '').trimEnd())
    .filter(Boolean)
    .join('\n\n')}\n`
}
