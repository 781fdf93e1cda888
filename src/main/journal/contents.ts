import { constants, type Stats } from 'node:fs'
import { type FileHandle, lstat, readFile, readlink } from 'node:fs/promises'
import { nullIfMissing } from '../system/disk.ts'
import { readUpTo, withPinnedPath, withRealFile } from '../system/real-path.ts'

/** A large file comes in pieces, and is never held whole. */
export type Content = Buffer | AsyncIterable<Buffer>

const PIECE = 256 * 1024

async function pieceAt(file: FileHandle | null, at: number): Promise<Buffer> {
  const read = await file?.read(Buffer.allocUnsafe(PIECE), 0, PIECE, at)
  return read ? read.buffer.subarray(0, read.bytesRead) : Buffer.alloc(0)
}

export async function* piecesOf(file: FileHandle): AsyncIterable<Buffer> {
  for (let at = 0, piece; (piece = await pieceAt(file, at)).length > 0; at += piece.length) yield piece
}

export const reading = <Result>(path: string, act: (file: FileHandle) => Promise<Result>): Promise<Result> =>
  withRealFile(path, constants.O_RDONLY, act)

/** Cuts the file last, so that it keeps the blocks which its old content would need on a full disk. */
export async function overwrite(file: FileHandle, content: Content): Promise<void> {
  let size = 0
  for await (const piece of Buffer.isBuffer(content) ? [content] : content) {
    for (let at = 0; at < piece.length;) at += (await file.write(piece, at, piece.length - at, size + at)).bytesWritten
    size += piece.length
  }
  await file.truncate(size)
}

/** Null where there is nothing. It follows no link. */
export const statsAt = (path: string): Promise<Stats | null> =>
  withPinnedPath(path, (pinned) => lstat(pinned)).catch(nullIfMissing)

/** `torn`: each byte is the old or the new content's, as a write that was cut off leaves them, in either direction. */
export type Likeness = 'old' | 'new' | 'torn' | 'other'

export async function compare(file: FileHandle, old: FileHandle | null, copy: FileHandle): Promise<Likeness> {
  let [isOld, isNew] = [true, true]
  for (let at = 0; ; at += PIECE) {
    const [now, before, after] = await Promise.all([pieceAt(file, at), pieceAt(old, at), pieceAt(copy, at)])
    const [asBefore, asAfter] = [now.equals(before), now.equals(after)]
    if (now.length < Math.min(before.length, after.length)) return 'other'
    if (!asBefore && !asAfter && now.some((byte, n) => byte !== before[n] && byte !== after[n])) return 'other'
    isOld &&= asBefore
    isNew &&= asAfter
    if (now.length < PIECE) return isNew ? 'new' : isOld ? 'old' : 'torn'
  }
}

/** Whether a file has this content, or a link this target. */
export async function holdsBytes(path: string, bytes: Buffer, isLink: boolean): Promise<boolean> {
  const stats = await statsAt(path)
  if (!(isLink ? stats?.isSymbolicLink() : stats?.isFile())) return false
  const found = isLink
    ? await withPinnedPath(path, (pinned) => readlink(pinned, 'buffer'))
    : await reading(path, (file) => readUpTo(file, bytes.length))
  return found?.equals(bytes) ?? false
}

/** The same for the content of the file `copy`, of any size. With `orStart`, its start will do. */
export async function holds(path: string, copy: string, isLink: boolean, orStart = false): Promise<boolean> {
  if (isLink) return holdsBytes(path, await readFile(copy), true)
  if (!(await statsAt(path))?.isFile()) return false
  const likeness = await reading(path, (file) => reading(copy, (kept) => compare(file, null, kept)))
  return likeness === 'new' || (orStart && likeness !== 'other')
}
