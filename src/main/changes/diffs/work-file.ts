import { lstat, readlink } from 'node:fs/promises'
import { Refusal } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import type { FileMode } from '../../../shared/review.ts'
import { asRefusal, isMissing, readRealFile, withPinnedPath } from '../../system/real-path.ts'
import { blobOf } from '../snapshots/object-store.ts'

export interface WorkFile {
  mode: FileMode
  /** Null when it is too large, or cannot be read. */
  bytes: Buffer | null
  /** Differs once the file does. */
  stamp: string
}

/** Null where there is no file or link. `mayRead` is asked with the size. No link is followed. */
export async function readWorkFile(realPath: string, mayRead: (size: number) => boolean): Promise<WorkFile | null> {
  const stats = await withPinnedPath(realPath, (pinned) => lstat(pinned)).catch((error: unknown) => {
    // A refusal means that a folder on the way is now a link.
    if (isMissing(error) || error instanceof Refusal) return null
    throw asRefusal(error, `Cannot read ${realPath}`)
  })
  if (!stats || !(stats.isFile() || stats.isSymbolicLink())) return null
  const mode = stats.isSymbolicLink() ? 'link' : stats.mode & 0o100 ? 'executable' : 'file'
  const read = () =>
    mode === 'link'
      ? withPinnedPath(realPath, (pinned) => readlink(pinned, 'buffer'))
      : readRealFile(realPath, limits.snapshotFile)
  const bytes = stats.size <= limits.snapshotFile && mayRead(stats.size) ? await read().catch(() => null) : null
  return { mode, bytes, stamp: `${mode} ${bytes ? blobOf(bytes) : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`}` }
}
