import { isUtf8 } from 'node:buffer'
import { readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { attempt } from './attempt.ts'

/** A byte stands in a string as the half of a surrogate pair that is this much higher, which no text holds alone. */
const RAW = 0xdc00

/** Node reads a name that is not UTF-8 with U+FFFD in it, and cannot open that. These are the files that `path` means. */
export function rawPaths(path: string): string[] {
  const [folder, name] = [dirname(path), basename(path)]
  if (!name.includes('\uFFFD')) return []
  return (attempt(() => readdirSync(folder, 'buffer')) ?? [])
    .filter((bytes) => !isUtf8(bytes) && bytes.toString() === name)
    .map((bytes) => join(folder, String.fromCharCode(...[...bytes].map((byte) => (byte < 128 ? byte : RAW + byte)))))
}

/** Spells the bytes of such paths for `printf %b`. */
export const withRawBytes = (text: string): string =>
  text.replaceAll(/[\uDC80-\uDCFF]/gu, (half) => `\\0${(half.charCodeAt(0) - RAW).toString(8)}`)
