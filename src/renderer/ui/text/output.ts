/* oxlint-disable no-control-regex */
import Anser from 'anser'
import stripAnsi from 'strip-ansi'

export interface Run {
  text: string
  className: string
}

/** Stand-ins that carry the two ways of redrawing through the colour parser. */
const UP = '\v'
const ERASE = '\f'
const MOST_LINES_UP = 200

/** By hue, from red on in steps of 60 degrees. */
const TONES = ['bad', 'warn', 'good', 'ansi-teal', 'accent', 'ansi-violet']

/** A program's colour suits one background at best, so each becomes the nearest of the theme's own. */
function toneOf(colour: string | null): string | null {
  const [red = 0, green = 0, blue = 0] = colour?.split(',').map(Number) ?? []
  const most = Math.max(red, green, blue)
  if (most - Math.min(red, green, blue) < 40) return most > 60 && most < 180 ? 'soft' : null
  const hue = Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue)
  return TONES.at(Math.round(hue / (Math.PI / 3))) ?? null
}

function classOf({ fg, bg, decorations }: Anser.AnserJsonEntry): string {
  const ground = toneOf(bg)
  const tone = ground ? `${ground} tinted` : (toneOf(fg) ?? (decorations.includes('dim') ? 'soft' : null))
  return [tone, ...decorations.map((name) => `ansi-${name}`)].filter(Boolean).join(' ')
}

function withColoursOnly(output: string): string {
  return output
    .replaceAll(/[\v\f]/g, '')
    .replaceAll(/\x1b\[[01]?G/g, '\r')
    .replaceAll(/\x1b\[2K|(?<=\r)\x1b\[0?K/g, ERASE)
    .replaceAll(/\x1b\[(\d*)[AF]/g, (_, count) => UP.repeat(Math.min(Number(count) || 1, MOST_LINES_UP)))
    .split(/(\x1b\[[\d;]*m)/)
    .map((part, index) => (index % 2 ? part : stripAnsi(part).replaceAll(/\x1b(?:\[[\d;]*)?|\x07/g, '')))
    .join('')
}

/** Output as a terminal would leave it, roughly: in colour, with only the last state of what was redrawn. */
export function outputLines(output: string): Run[][] {
  const lines: Run[][] = []
  let line: Run[] = []
  let returned = false
  for (const entry of Anser.ansiToJson(withColoursOnly(output), { remove_empty: true })) {
    const className = classOf(entry)
    for (const [text] of entry.content.matchAll(/[\n\r\v\f\b]|[^\n\r\v\f\b]+/g)) {
      if (text === '\r') returned = true
      else if (text === '\b')
        line.push(
          ...line
            .splice(-1)
            .map((run) => ({ ...run, text: run.text.slice(0, -1) }))
            .filter((run) => run.text),
        )
      else {
        if (text === '\n') lines.push(line)
        if (text === UP) lines.pop()
        const control = text === '\n' || text === UP || text === ERASE
        if (control || returned) line = []
        if (!control) line.push({ text, className })
        returned = false
      }
    }
  }
  lines.push(line)
  return lines.slice(0, lines.findLastIndex((runs) => textOf(runs).trim() !== '') + 1)
}

export const textOf = (runs: Run[]) => runs.map(({ text }) => text).join('')
export const plainOutput = (output: string) => outputLines(output).map(textOf).join('\n')

/** The part of a line between two offsets. */
export function sliceRuns(runs: Run[], start: number, end: number): Run[] {
  let at = 0
  return runs.flatMap((run) => {
    const text = run.text.slice(Math.max(0, start - at), Math.max(0, end - at))
    at += run.text.length
    return text ? [{ ...run, text }] : []
  })
}

/** As few runs as the colours allow, so that a page of plain lines is one text node. */
export function joinLines(lines: Run[][]): Run[] {
  const joined: Run[] = []
  for (const run of lines.flatMap((runs, index) => (index > 0 ? [{ text: '\n', className: '' }, ...runs] : runs))) {
    const last = joined.at(-1)
    if (last?.className === run.className) last.text += run.text
    else joined.push({ ...run })
  }
  return joined
}
