import { constants } from 'node:fs'
import { open, readlink, realpath, rename, rm, type FileHandle } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, parse, sep } from 'node:path'
import { getSystemErrorMap } from 'node:util'
import { codeOf, messageOf, Refusal } from '../../shared/errors.ts'
import { formatSize } from '../../shared/limits.ts'
import { isInside } from './paths.ts'

/** Linux gives up after this many links in one path. */
const MAX_LINKS = 40
/** Linux's flag to hold a folder without the right to list it. Node has no name for it. */
const O_PATH = 0o10000000

/** Makes `path` absolute. Unlike `path.resolve` it keeps `..`, whose meaning depends on the links before it. */
export function pathFrom(folder: string, path: string): string {
  return isAbsolute(path) ? path : `${folder}${sep}${path}`
}

/** The absolute path with every link resolved. Its end need not exist. */
export async function realPathOf(path: string): Promise<string> {
  return realpath(path).catch(() => followLinks(pathFrom(process.cwd(), path), linkTargetAt))
}

/** Whether there is a link at a path. `ahead` holds the names that follow it, the last one first. */
type TargetAt = (path: string, ahead: readonly string[]) => Promise<string | null>

/** Walks an absolute path name by name, as the kernel does. */
export async function followLinks(path: string, targetAt: TargetAt): Promise<string> {
  if (path.includes('\0')) throw new Refusal('A path cannot contain a NUL character.')
  const ahead = namesLastFirst(path)
  let reached = parse(path).root
  let links = 0
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    const next = join(reached, name)
    const target = await targetAt(next, ahead)
    if (target === null) {
      reached = next
      continue
    }
    if (++links > MAX_LINKS) throw new Refusal(`${path} leads through a loop of symbolic links.`)
    if (isAbsolute(target)) reached = parse(target).root
    ahead.push(...namesLastFirst(target))
  }
  return reached
}

function namesLastFirst(path: string): string[] {
  return path
    .slice(parse(path).root.length)
    .split(sep === '/' ? '/' : /[\\/]/)
    .filter((name) => name !== '' && name !== '.')
    .reverse()
}

/** Null where there is no link: another kind of file, or nothing. */
export async function linkTargetAt(path: string): Promise<string | null> {
  try {
    return await readlink(path)
  } catch (error) {
    if (codeOf(error) === 'EINVAL' || isMissing(error)) return null
    throw asRefusal(error, `Cannot resolve ${path}`)
  }
}

/**
 * A running command can swap a folder for a link after a path was checked. This calls `act` with a name for
 * `realPath` that no such swap redirects (on Linux; elsewhere the folder is checked once more just before).
 * `act` must not follow a link at that name itself.
 */
export async function withPinnedPath<T>(realPath: string, act: (pinned: string) => Promise<T>): Promise<T> {
  const folder = dirname(realPath)
  const confirm = (found: string) => {
    if (found !== folder) throw new Refusal(`${folder} was moved or replaced by a link after it was checked.`)
  }
  if (process.platform !== 'linux') {
    confirm(await realpath(folder))
    return act(realPath)
  }
  const handle = await open(folder, O_PATH | constants.O_DIRECTORY)
  try {
    const held = `/proc/self/fd/${handle.fd}`
    confirm(await readlink(held))
    return await act(`${held}/${basename(realPath)}`)
  } finally {
    await handle.close()
  }
}

export const renameReal = (from: string, to: string): Promise<void> =>
  withPinnedPath(from, (source) => withPinnedPath(to, (target) => rename(source, target)))

export const removeReal = (path: string): Promise<void> =>
  withPinnedPath(path, (pinned) => rm(pinned, { recursive: true, force: true }))

/** Opens a regular file without following any link, and without waiting for the other end of a FIFO. */
export async function withRealFile<T>(
  realPath: string,
  flags: number,
  act: (file: FileHandle) => Promise<T>,
): Promise<T> {
  const guarded = flags | constants.O_NOFOLLOW | constants.O_NONBLOCK | constants.O_NOCTTY
  const file = await withPinnedPath(realPath, (pinned) => open(pinned, guarded)).catch((error: unknown) => {
    throw codeOf(error) === 'ELOOP' ? new Refusal(`${realPath} was replaced by a link after it was checked.`) : error
  })
  try {
    if (!(await file.stat()).isFile()) throw new Refusal(`${realPath} is not a regular file.`)
    return await act(file)
  } finally {
    await file.close()
  }
}

export async function readRealFile(realPath: string, maxBytes: number): Promise<Buffer> {
  try {
    const bytes = await withRealFile(realPath, constants.O_RDONLY, (file) => readUpTo(file, maxBytes))
    if (bytes === null) throw new Refusal(`${realPath} is larger than the limit of ${formatSize(maxBytes)}.`)
    return bytes
  } catch (error) {
    throw asRefusal(error, `Cannot read ${realPath}`)
  }
}

/** For a file that a project ships, which must not be a way to read any other. */
export async function readProjectFile(project: string, file: string, maxBytes: number): Promise<Buffer> {
  const real = await realPathOf(file)
  if (!isInside(project, real)) throw new Refusal(`${file} is a link that leads out of the project.`)
  return readRealFile(real, maxBytes)
}

/** The whole file, or null if it holds more than `maxBytes`, even by growing while it is read. */
export async function readUpTo(file: FileHandle, maxBytes: number): Promise<Buffer | null> {
  const { size } = await file.stat()
  const pieces: Buffer[] = []
  let total = 0
  while (Math.max(size, total) <= maxBytes) {
    const piece = Buffer.allocUnsafe(Math.max(size - total, 16_384))
    const { bytesRead } = await file.read(piece, 0, piece.length, total)
    if (bytesRead === 0) return Buffer.concat(pieces)
    pieces.push(piece.subarray(0, bytesRead))
    total += bytesRead
  }
  return null
}

/** Whoever may look around can add the names that come nearest to `realPath`. */
export class MissingFile extends Refusal {
  readonly realPath: string

  constructor(message: string, realPath: string) {
    super(message)
    this.realPath = realPath
  }
}

export function isMissing(error: unknown): boolean {
  return codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR'
}

/** Words a system error without its own message, which would name a pinned path. Its code is kept. */
export function asRefusal(error: unknown, what: string): Refusal {
  if (error instanceof Refusal) return error
  const code = codeOf(error)
  const cause = [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1] ?? code ?? messageOf(error)
  return Object.assign(new Refusal(`${what}: ${cause}.`, { cause: error }), { code })
}
