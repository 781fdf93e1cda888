export interface FileLine {
  path: string
  line: number
}

const PART = String.raw`\p{L}\p{N}_.@+~/-`
const NAME = String.raw`(?:\.\p{L}[\p{L}\p{N}]{0,9}|Makefile|Dockerfile)`
/** As most tools write it, as tsc does, and as Python does. */
const LINE = String.raw`:(\d{1,7})(?::\d+)?|\((\d{1,7}),\d+\)|", line (\d{1,7})`
const PLACE = new RegExp(String.raw`(?<![${PART}])(?:file://)?([${PART}]{0,400}${NAME})(?:${LINE})(?!\d)`, 'gu')
const HOST = /^\/\/|^[^/]*\.(?:com|org|net|io|dev|app|ai|local|localhost|internal|test)$/

/** Each `path:line` in a text, with where it stands. */
export function fileLinesIn(text: string): (FileLine & { start: number; end: number })[] {
  return [...text.matchAll(PLACE)].flatMap(({ 0: whole, 1: path = '', 2: usual, 3: tsc, 4: python, index }) =>
    HOST.test(path) ? [] : [{ path, line: Number(usual ?? tsc ?? python), start: index, end: index + whole.length }],
  )
}

/** The file that a Markdown link points at, if it has no scheme. */
export function fileLineOf(url: string): FileLine | null {
  const [, path, line = '1'] = /^(?!\/\/)([^:#?]+)(?:(?::|#L)(\d{1,7})(?:[-:C]L?\d+)*)?$/.exec(url) ?? []
  if (!path) return null
  try {
    return { path: decodeURIComponent(path), line: Number(line) }
  } catch {
    return { path, line: Number(line) }
  }
}
