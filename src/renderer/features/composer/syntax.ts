/** What is being typed before the caret: `@query` or `/query`, from `start` to `end`. */
export interface Trigger {
  sign: '@' | '/'
  query: string
  start: number
  end: number
}

/** The longest query that `file/find` takes. */
const QUERY_CHARS = 200

export function triggerAt(text: string, end: number): Trigger | null {
  const from = Math.max(0, end - QUERY_CHARS)
  const before = text.slice(from, end)
  if (/\S/.test(text.charAt(end))) return null
  if (from === 0 && /^\/[^\s/]*$/.test(before)) return { sign: '/', query: before.slice(1), start: 0, end }
  const [whole, quoted, bare] = /(?<!\S)@(?:"([^"\n]*)|([^\s"]*))$/.exec(before) ?? []
  return whole ? { sign: '@', query: quoted ?? bare ?? '', start: end - whole.length, end } : null
}

/** A message such as `/plan the export`. One that starts with a path has a second slash, and is none. */
export function slashIn(text: string): { name: string; rest: string } | null {
  const [whole, name] = /^\/([^\s/]+)(?:\s+|$)/.exec(text) ?? []
  return whole && name ? { name, rest: text.slice(whole.length) } : null
}

/** Names that start with the query, then those with a part that does. Looser matches would catch `/etc` and `/tmp`. */
export function matching<Entry extends { name: string }>(entries: Entry[], query: string): Entry[] {
  const starts = (name: string) => name.toLowerCase().startsWith(query.toLowerCase())
  return [
    ...entries.filter(({ name }) => starts(name)),
    ...entries.filter(({ name }) => !starts(name) && name.split(/[-:_]/).some(starts)),
  ]
}

export const mentionOf = (path: string) => `@${/[\s"]/.test(path) ? JSON.stringify(path) : path}`

export const skillRequest = (name: string) => `Use the skill ${JSON.stringify(name)}.`

export function fenced(text: string): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, { length }) => Math.max(longest, length + 1), 3))
  return `${fence}\n${text.trimEnd()}\n${fence}`
}
