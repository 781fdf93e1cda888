import { lstat, readlink } from 'node:fs/promises'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { asRefusal, isMissing, readRealFile, withPinnedPath } from '../system/real-path.ts'

/** `inode` is the same for all hard links to a file. A file that is yet to be made has neither that nor a mode. */
export type FileEntry = { kind: 'file'; bytes: Buffer; mode: number | null; inode: string | null }
export type LinkEntry = { kind: 'link'; target: string }
/** What a name in a folder stands for. */
export type Entry = FileEntry | LinkEntry | { kind: 'missing' | 'folder' | 'special' }

/** Follows no link, the one at `realPath` included. */
export async function readEntry(realPath: string): Promise<Entry> {
  try {
    return await withPinnedPath(realPath, async (pinned): Promise<Entry> => {
      const stats = await lstat(pinned, { bigint: true })
      if (stats.isSymbolicLink()) return { kind: 'link', target: await readlink(pinned) }
      if (!stats.isFile()) return { kind: stats.isDirectory() ? 'folder' : 'special' }
      const bytes = await readRealFile(realPath, limits.patchedFile)
      return { kind: 'file', bytes, mode: Number(stats.mode) & 0o777, inode: `${stats.dev}-${stats.ino}` }
    })
  } catch (error) {
    if (isMissing(error)) return { kind: 'missing' }
    throw asRefusal(error, `Cannot read ${realPath}`)
  }
}

export function sameContent(one: Entry, other: Entry): boolean {
  if (one.kind === 'file' && other.kind === 'file') return one.bytes.equals(other.bytes)
  if (one.kind === 'link' && other.kind === 'link') return one.target === other.target
  return one.kind === other.kind
}

export function changedSincePlanned(realPath: string): Refusal {
  return new Refusal(`${realPath} changed after the patch was prepared. Read it again and send a new edit.`)
}
