import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { encodingOf } from '../../system/encodings.ts'

/** What the window can draw. SVG is text, and is shown as text. */
const drawable = /^image\/(png|apng|jpeg|gif|webp|avif|bmp|x-icon)$/

export async function imageType(bytes: Buffer): Promise<string | null> {
  const { fileTypeFromBuffer } = await import('file-type')
  const mime = (await fileTypeFromBuffer(bytes).catch(() => undefined))?.mime
  return mime && drawable.test(mime) ? mime : null
}

export const isUtf16 = (bytes: Buffer): boolean => encodingOf(bytes).width === 2

/** Null unless it starts with UTF-16's byte-order mark. */
export function utf16AsUtf8(bytes: Buffer): Buffer | null {
  return isUtf16(bytes) ? Buffer.from(legacyHookDecode(bytes, 'utf-8')) : null
}

/** Lines with their endings. Latin-1 keeps every byte as it is. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []
