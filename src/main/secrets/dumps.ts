import type { Matcher } from './matcher.ts'

/** A row of `xxd`, `hexdump -C` or `od -c`, with which models look for a stray character in a `.env`. */
const ROW = /^(0[\da-f]{6,7}:?)( [^\r\n]{3,80})(?=\r?$)/gm
const OPEN_ROW = /^0([\da-f]{0,7}:?|[\da-f]{6,7}:? [^\n]{0,81})$/
const HEX = /^((?: {1,2}(?:[\da-f]{2}){1,2})+) {2,}(\|.{1,16}\||.{1,16})$/
const CHARACTERS = /^( {3}.| {2}\\.| [0-7]{3})+$/

interface Row {
  /** One character for each byte. */
  bytes: string
  /** The row with stars for the bytes that are chosen. */
  without: (chosen: (at: number) => boolean) => string
}

function rowOf(text: string): Row | null {
  if (CHARACTERS.test(text)) {
    const cells = text.match(/.{4}/g) ?? []
    return {
      bytes: cells.map((cell) => (cell.startsWith('   ') ? cell.charAt(3) : '\n')).join(''),
      without: (chosen) => cells.map((cell, at) => (chosen(at) ? '  **' : cell)).join(''),
    }
  }
  const [, hex] = HEX.exec(text) ?? []
  if (!hex) return null
  const bytes = Buffer.from(hex.replaceAll(' ', ''), 'hex').toString('latin1')
  const column = text.length - bytes.length - Number(text.endsWith('|') && text.at(-bytes.length - 2) === '|')
  return {
    bytes,
    without(chosen) {
      let at = 0
      const starred = hex.replaceAll(/\S\S/g, (byte) => (chosen(at++) ? '**' : byte))
      return (starred + text.slice(hex.length)).replaceAll(/./g, (sign, place: number) =>
        place >= column && chosen(place - column) ? '*' : sign,
      )
    },
  }
}

/** Where a row begins that may not be whole yet, or else the text's length. */
export function openRowFrom(text: string): number {
  const start = text.lastIndexOf('\n') + 1
  return text.length - start < 100 && OPEN_ROW.test(text.slice(start)) ? start : text.length
}

/** Stars out the bytes of values, and names them at the row's end. */
export function hideInDumps(matcher: Matcher, text: string, nameOf: (of: string) => string): string {
  if (!text.startsWith('0') && !text.includes('\n0')) return text
  return text.replaceAll(ROW, (whole, offset: string, rest: string) => {
    const row = rowOf(rest)
    const found = row ? matcher.findInRow(row.bytes) : []
    if (!row || found.length === 0) return whole
    const starred = row.without((at) => found.some(({ start, end }) => at >= start && at < end))
    return `${offset}${starred}  (* is from ${[...new Set(found.map(({ of }) => nameOf(of)))].join(', ')})`
  })
}
