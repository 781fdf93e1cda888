export interface Place {
  path: string
  line: number
  /** Where in the text it is written. */
  start: number
  end: number
}

/** `src/a.ts:12:5`, TypeScript's `a.ts(12,5)` and Python's `"a.py", line 12`. */
const PLACE =
  /(?<![\p{L}\p{N}_@./~+-])(?:file:\/\/)?([\p{L}\p{N}_@./~+-]+)(?::(\d+)(?::\d+)?|\((\d+),\d+\)|", line (\d+))/gu

/** A host and port, or a time of day, is no file. */
const isFile = (path: string) => !path.startsWith('//') && /\.\p{L}\w*$|\/\p{L}[^/]*$/u.test(path)

/** The places in files that a line of output names. */
export function placesIn(text: string): Place[] {
  return [...text.matchAll(PLACE)].flatMap(({ 0: whole, 1: path = '', 2: a, 3: b, 4: c, index }) => {
    const line = Number(a ?? b ?? c)
    return isFile(path) && line > 0 ? [{ path, line, start: index, end: index + whole.length }] : []
  })
}
