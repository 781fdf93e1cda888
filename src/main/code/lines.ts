import { constants } from 'node:fs'
import type { FileHandle } from 'node:fs/promises'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { Refusal } from '../../shared/errors.ts'
import { formatSize, limits } from '../../shared/limits.ts'
import { headOf } from '../../shared/text.ts'
import { asRefusal, withRealFile } from '../system/real-path.ts'

const CHUNK_BYTES = 64 * 1024
/** Enough for every line of a command's log. */
const FARTHEST_BYTES = limits.commandLog + limits.message

/** Enough to see the whole of a value that the cut runs through. */
const BEYOND_CUT = 8192

export const LINE_CUT = ' [... line cut]'

export interface Scan {
  /** Counted from 1. */
  from: number
  /** A line with more characters is cut, and marked. */
  width: number
  /** Hides secret values, before the cut could leave part of one. */
  hide?: ((line: string) => string) | undefined
  signal: AbortSignal
  /** Returns whether to go on. */
  take: (line: string, number: number) => boolean
}

async function* piecesOf(file: FileHandle, real: string, signal: AbortSignal): AsyncGenerator<string> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES)
  let decoder: InstanceType<typeof TextDecoder> | undefined
  for (let position = 0; position <= FARTHEST_BYTES;) {
    signal.throwIfAborted()
    const bytes = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, position)).bytesRead)
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8')
    const piece = decoder.decode(bytes, { stream: bytes.length > 0 })
    if (position === 0 && piece.includes('\0'))
      throw new Refusal(`${real} is a binary file. Use view_image for an image, or else a command.`)
    yield piece
    if (bytes.length === 0) return
    position += bytes.length
  }
  throw new Refusal(`Only the first ${formatSize(limits.commandLog)} of ${real} can be read this way. Use a command.`)
}

function fitted(line: string, width: number): string {
  const text = line.endsWith('\r') ? line.slice(0, -1) : line
  return text.length > width ? `${headOf(text, width)}${LINE_CUT}` : text
}

async function scan(pieces: AsyncIterable<string>, { from, width, hide, take }: Scan): Promise<number | null> {
  const shown = (line: string): string => fitted(hide?.(line) ?? line, width)
  let number = 1
  let line = ''
  let unended = false
  for await (const piece of pieces) {
    for (let start = 0; start < piece.length;) {
      const newline = piece.indexOf('\n', start)
      unended = newline < 0
      if (number >= from && line.length < width + BEYOND_CUT) line += piece.slice(start, unended ? undefined : newline)
      if (unended) break
      if (number >= from && !take(shown(line), number)) return null
      number++
      line = ''
      start = newline + 1
    }
  }
  if (!unended) return number - 1
  return number < from || take(shown(line), number) ? number : null
}

/**
 * Reads a text file only as far as `take` wants, in constant memory. Lines end at LF, as they do for ripgrep and for
 * patches. Returns how many lines the file has, or null if `take` stopped first.
 */
export async function scanLines(real: string, options: Scan): Promise<number | null> {
  try {
    return await withRealFile(real, constants.O_RDONLY, (file) => scan(piecesOf(file, real, options.signal), options))
  } catch (error) {
    options.signal.throwIfAborted()
    throw asRefusal(error, `Cannot read ${real}`)
  }
}
