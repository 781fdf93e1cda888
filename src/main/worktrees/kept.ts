// Moves and copies files that a thread's commands may have shaped, without following any link.
import { randomUUID } from 'node:crypto'
import { constants } from 'node:fs'
import { lstat, mkdir, readdir, readlink, rmdir, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { reading, statsAt } from '../journal/contents.ts'
import { foldersAbove, nullIfMissing } from '../system/disk.ts'
import { readRealFile, removeReal, renameReal, withPinnedPath, withRealFile } from '../system/real-path.ts'

const createNew = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL

/** Empty unless it is a regular file of a sensible size. */
export const textIn = async (file: string): Promise<string> =>
  (await readRealFile(file, 256 * 1024 * 1024).catch(() => '')).toString().trim()

const makeFolder = (path: string, mode = 0o777): Promise<void> =>
  withPinnedPath(path, (pinned) => mkdir(pinned, (mode & 0o777) | 0o700)).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error
  })

/** Makes the folders that lead to `path`, with the modes that they have in `like`. */
export async function makeFolders(root: string, path: string, like?: string): Promise<void> {
  for (const folder of foldersAbove(path))
    await makeFolder(join(root, folder), like ? (await lstat(join(like, folder))).mode : undefined)
}

export async function writeInto(folder: string, name: string, content: string): Promise<void> {
  await makeFolders(folder, name)
  await replaceFile(join(folder, name), content)
}

/** Wholly or not at all. A file that has this content already stays as it is. */
export async function replaceFile(file: string, content: string | Buffer, time?: number): Promise<void> {
  const present = await reading(file, (opened) => opened.readFile()).catch(() => null)
  if (present?.equals(Buffer.from(content))) return
  // By a fixed name, so that the next try clears away what a crash left.
  const draft = `${file}.warrant.lock`
  try {
    await removeReal(draft)
    await withRealFile(draft, createNew, async (opened) => {
      await opened.writeFile(content)
      if (time) await opened.utimes(time, time)
    })
    await renameReal(draft, file)
  } catch (error) {
    await removeReal(draft).catch(() => {})
    throw error
  }
}

export function copyFile(from: string, to: string): Promise<void> {
  return reading(from, (source) =>
    withRealFile(to, createNew, async (target) => {
      const { mode, mtime } = await source.stat()
      await target.chmod(mode & 0o777)
      for await (const piece of source.createReadStream({ autoClose: false })) await target.appendFile(piece)
      await target.utimes(mtime, mtime)
    }),
  )
}

/** Leaves out sockets and pipes. */
export async function copyTree(from: string, to: string): Promise<void> {
  const stats = await statsAt(from)
  if (stats?.isDirectory()) {
    await makeFolder(to, stats.mode)
    for (const name of await readdir(from)) await copyTree(join(from, name), join(to, name))
  } else if (stats?.isSymbolicLink()) {
    const target = await withPinnedPath(from, (pinned) => readlink(pinned, 'buffer'))
    await withPinnedPath(to, (pinned) => symlink(target, pinned))
  } else if (stats?.isFile()) await copyFile(from, to)
}

/** Moves over what `to` lacks. A folder there that cannot be read or written has lost nothing. */
export async function fillIn(from: string, to: string): Promise<void> {
  const [source, present] = await Promise.all([lstat(from), lstat(to).catch(() => null)])
  if (!present) await renameReal(from, to).catch(unlessDenied)
  else if (source.isDirectory() && present.isDirectory())
    for (const name of await readdir(from)) await fillIn(join(from, name), join(to, name))
}

function unlessDenied(error: unknown): void {
  if (codeOf(error) !== 'EACCES') throw error
}

/** Folders are joined. Where anything else is in the way, both stay, side by side. */
export async function moveInto(from: string, to: string): Promise<void> {
  const [source, present] = await Promise.all([lstat(from).catch(nullIfMissing), lstat(to).catch(nullIfMissing)])
  if (!source) return
  if (source.isDirectory() && present?.isDirectory()) {
    for (const name of await readdir(from)) await moveInto(join(from, name), join(to, name))
    return withPinnedPath(from, rmdir)
  }
  const free = present ? `${to}.kept-${randomUUID().slice(0, 8)}` : to
  try {
    await renameReal(from, free)
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error
    await copyTree(from, free)
    await removeReal(from)
  }
}
