import { constants } from 'node:fs'
import { access, lstat, readdir, readlink } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf } from '../../../shared/errors.ts'
import { limits } from '../../../shared/limits.ts'
import type { FileMode } from '../../../shared/review.ts'
import { foldersAbove, isPlainPath, nullIfMissing, stampOf } from '../../system/disk.ts'
import { asRefusal, isMissing, readRealFile, readUpTo, withPinnedPath, withRealFile } from '../../system/real-path.ts'
import { blobOf } from './object-store.ts'
import { versionOf } from './pieces.ts'
import { type FileState, modeOf } from './states.ts'

export type Found =
  | {
      kind: 'file'
      state: Exclude<FileState, string>
      /** Null for a large file. */
      bytes: Buffer | null
      stamp: string
      permissions: number
      links: number
    }
  | { kind: 'nothing' | 'folder'; state: 'absent' }
  /** A file or link stands where one of its folders would be. */
  | { kind: 'blocked'; state: 'absent'; by: string }
  | { kind: 'unusable'; state: 'uncaptured'; why: string }

export type Fates = Record<'deleted' | 'restored', ReadonlySet<string>>

export function fatesOf<File extends { path: string }>(files: File[], isDeleted: (file: File) => boolean): Fates {
  const where = (deleted: boolean) => new Set(files.flatMap((file) => (isDeleted(file) === deleted ? file.path : [])))
  return { deleted: where(true), restored: where(false) }
}

const unusable = (why: string): Found => ({ kind: 'unusable', state: 'uncaptured', why })

/** A folder's files as they are now, read without following any link. */
export class Present {
  readonly #root: string
  readonly #blocks = new Map<string, Promise<boolean>>()

  constructor(root: string) {
    this.#root = root
  }

  async at(path: string): Promise<Found> {
    if (!isPlainPath(path)) return unusable('It is not a path that Warrant restores.')
    try {
      for (const by of foldersAbove(path)) if (await this.#isBlock(by)) return { kind: 'blocked', state: 'absent', by }
      return await this.#read(join(this.#root, path))
    } catch (error) {
      return unusable(asRefusal(error, 'It cannot be read').message)
    }
  }

  /** Why no file can be written at a path, as part of a write that deletes some files and restores others. */
  async obstacle(path: string, found: Found, { deleted, restored }: Fates): Promise<string | null> {
    const inPlace =
      found.kind === 'file' && found.state.mode !== 'link' && found.permissions & 0o200 && !deleted.has(path)
    const shut = inPlace ? null : await this.#readOnlyFolderOf(path)
    if (shut !== null) return `${join(this.#root, shut)} is read-only for you.`
    if (deleted.has(path)) return null
    const block =
      found.kind === 'blocked' && !deleted.has(found.by)
        ? found.by
        : foldersAbove(path).find((folder) => restored.has(folder))
    if (block) return `${block} is a file or a link now, not a folder.`
    const isFree = found.kind !== 'folder' || (await this.holdsOnly(path, deleted).catch(() => false))
    return isFree ? null : 'A folder with other files is in its place now.'
  }

  /** Whether a folder holds nothing but these files, and folders. */
  async holdsOnly(folder: string, files: ReadonlySet<string>, location = join(this.#root, folder)): Promise<boolean> {
    for (const entry of await readdir(location, { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`
      if (!(entry.isDirectory() ? await this.holdsOnly(path, files, join(location, entry.name)) : files.has(path)))
        return false
    }
    return true
  }

  /** The nearest of a path's folders that is there, if nothing can be added to it or taken out. */
  async #readOnlyFolderOf(path: string): Promise<string | null> {
    for (const folder of ['.', ...foldersAbove(path)].toReversed()) {
      try {
        await access(`${join(this.#root, folder)}/`, constants.W_OK)
        return null
      } catch (error) {
        if (!isMissing(error)) return codeOf(error) === 'EACCES' ? folder : null
      }
    }
    return null
  }

  #isBlock(folder: string): Promise<boolean> {
    const known =
      this.#blocks.get(folder) ??
      lstat(join(this.#root, folder))
        .catch(nullIfMissing)
        .then((stats) => stats?.isDirectory() === false)
    this.#blocks.set(folder, known)
    return known
  }

  async #read(absolute: string): Promise<Found> {
    const stats = await lstat(absolute).catch(nullIfMissing)
    if (!stats || stats.isDirectory()) return { kind: stats ? 'folder' : 'nothing', state: 'absent' }
    if (!stats.isFile() && !stats.isSymbolicLink()) return unusable('It is not a regular file now.')
    const bytes = stats.isFile()
      ? await withRealFile(absolute, constants.O_RDONLY, (file) => readUpTo(file, limits.snapshotFile))
      : await readlink(absolute, 'buffer')
    return {
      kind: 'file',
      state: { mode: modeOf(stats), blob: bytes ? blobOf(bytes) : versionOf(stats) },
      bytes,
      stamp: stampOf(stats),
      permissions: stats.mode & 0o7777,
      links: stats.nlink,
    }
  }
}

/** A link's target, or the bytes of a file that a snapshot could hold. It follows no link. */
export const contentOf = (realPath: string, mode: FileMode): Promise<Buffer> =>
  mode === 'link'
    ? withPinnedPath(realPath, (pinned) => readlink(pinned, 'buffer'))
    : readRealFile(realPath, limits.snapshotFile)
