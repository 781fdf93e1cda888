import type { IBuffer, IBufferCellPosition, ILinkProvider, Terminal } from '@xterm/xterm'
import { type FileLine, fileLinesIn } from '../../ui/text/fileLines.ts'

/** How far a wrapped line is followed, in rows each way. */
const REACH = 8

/** The whole line that a row is part of, with the cell of each UTF-16 unit. Rows and cells count from one. */
function lineAround(buffer: IBuffer, row: number) {
  const wraps = (y: number) => buffer.getLine(y - 1)?.isWrapped ?? false
  let first = row
  while (first > row - REACH && wraps(first)) first--
  let text = ''
  const cells: IBufferCellPosition[] = []
  for (let y = first; y === first || (y <= row + REACH && wraps(y)); y++) {
    const line = buffer.getLine(y - 1)
    for (let x = 1; line && x <= line.length; x++) {
      const cell = line.getCell(x - 1)
      if (cell && cell.getWidth() > 0) text += cell.getChars() || ' '
      while (cells.length < text.length) cells.push({ x, y })
    }
  }
  return { text, cells }
}

export function fileLinks(xterm: Terminal, open: (event: MouseEvent, target: FileLine) => void): ILinkProvider {
  return {
    provideLinks(row, provide) {
      const { text, cells } = lineAround(xterm.buffer.active, row)
      provide(
        fileLinesIn(text).flatMap((target) => {
          const [start, end] = [cells[target.start], cells[target.end - 1]]
          if (!start || !end) return []
          return { text: target.path, range: { start, end }, activate: (event: MouseEvent) => open(event, target) }
        }),
      )
    },
  }
}
