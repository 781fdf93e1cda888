// Private copies of the user's caches. What a command writes to one never reaches the user's own tools.
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { mkdir, mkdtemp, rename } from 'node:fs/promises'
import path from 'node:path'
import { attempt } from '../../system/attempt.ts'
import { namesIn, statOf } from '../../system/disk.ts'
import { type Lock, tryLock } from '../../system/file-lock.ts'
import { program, systemEnvironment } from '../../system/programs.ts'
import { removeTree } from '../../system/remove-tree.ts'
import { spawnSubprocess } from '../../system/subprocess/spawned.ts'
import type { Overlay, Overlays, RunningSandbox } from '../backend.ts'
import type { Cache } from './tool.ts'

/** One folder of a cache's copy. */
export interface Piece {
  cache: Cache
  /** Relative to the cache's folder. */
  part: string
  /** What it starts with: the user's own folder by its real name, or else one that holds only settings. */
  start: string
  isUsers: boolean
}

/** Beside the project's cache and not in it, since a command could turn any folder there into a link. */
export const copiesBeside = (cache: string): string => `${cache}-copies`

/** Both clone where the disk can. */
export const copyProgram = (): string[] =>
  process.platform === 'darwin'
    ? ['/bin/cp', '-cRPp']
    : [program('cp'), '-RP', '--preserve=mode,timestamps,links', '--reflink=auto']

const nameOf = ({ cache, part }: Piece): string => path.join(cache.name, part).replaceAll(path.sep, '+')

export const mergedIn = (folder: string, piece: Piece): string => path.join(folder, 'merged', nameOf(piece))

/**
 * Overlays that write to `folder`. Two mounts cannot share that, so each sandbox of a project has a layer of its own,
 * and reads what the others have fetched. An index cannot be pieced together, so a cache with one goes without those.
 */
export async function overlaysIn(folder: string, pieces: Piece[], copies: string): Promise<Overlay[]> {
  const names = await namesIn(path.join(copies, 'layers'))
  const others = names.map((name) => path.join(copies, 'layers', name)).filter((layer) => layer !== folder)
  const made = pieces.map(async (piece): Promise<Overlay> => {
    const upperIn = (layer: string): string => path.join(layer, 'upper', nameOf(piece))
    const fetched = piece.cache.index ? [] : others.map(upperIn).filter((each) => existsSync(each))
    const [lower, ...below] = [...fetched, piece.start]
    const own = {
      upper: upperIn(folder),
      work: path.join(folder, 'work', nameOf(piece)),
      merged: mergedIn(folder, piece),
    }
    await Promise.all(Object.values(own).map((each) => mkdir(each, { recursive: true })))
    return { lower, below, ...own }
  })
  return Promise.all(made)
}

/** A layer's own index would hide what the user has added since, and would not fit the user's write-ahead log. */
function dropOutdatedIndex({ cache: { index }, start }: Piece, upper: string): void {
  if (!index) return
  const files = [index, `${index}-wal`, `${index}-shm`]
  const changedIn = (folder: string) => Math.max(...files.map((name) => statOf(path.join(folder, name))?.mtimeMs ?? 0))
  for (const entry of attempt(() => readdirSync(upper, { withFileTypes: true })) ?? []) {
    const own = path.join(upper, entry.name)
    if (entry.isDirectory() && changedIn(path.join(start, entry.name)) > changedIn(own))
      for (const name of files) attempt(() => rmSync(path.join(own, name)))
  }
}

/** The first that no other sandbox holds, in any process. */
function takeLayer(copies: string, number = 0): { folder: string; lock: Lock } {
  const lock = tryLock(path.join(copies, 'locks', String(number)), 'exclusive')
  return lock ? { folder: path.join(copies, 'layers', String(number)), lock } : takeLayer(copies, number + 1)
}

export interface Mounted extends Pick<Overlays, 'wrap' | 'close'> {
  folder: string
}

/** Null where the kernel or the disk has no overlays. Close it only once the sandbox's processes have ended. */
export async function mountCopies(running: RunningSandbox, pieces: Piece[], copies: string): Promise<Mounted | null> {
  if (!running.overlay || pieces.length === 0) return null
  const { folder, lock } = takeLayer(copies)
  // A mount leaves a mark there, which keeps the next one from being made and which `rm -r` cannot remove.
  const clear = (): Promise<void> => removeTree(path.join(folder, 'work')).catch(() => {})
  const release = (): Promise<unknown> => clear().then(() => lock.close())
  try {
    await clear()
    for (const piece of pieces) dropOutdatedIndex(piece, path.join(folder, 'upper', nameOf(piece)))
    const overlays = await running.overlay(await overlaysIn(folder, pieces, copies))
    return { folder, wrap: overlays.wrap, close: () => overlays.close().finally(release) }
  } catch {
    await release()
    return null
  }
}

/** For a system without overlays. A tool would trust half a package, so the copy gets its name only when whole. */
export async function cloneTo(target: string, pieces: Piece[], signal: AbortSignal): Promise<void> {
  await mkdir(path.dirname(target), { recursive: true })
  const made = await mkdtemp(`${target}-`)
  try {
    for (const { part, start } of pieces.filter(({ isUsers }) => isUsers)) {
      await mkdir(path.join(made, part), { recursive: true })
      const argv = [...copyProgram(), `${start}/.`, path.join(made, part)]
      const { code } = await spawnSubprocess({ argv, cwd: '/', env: systemEnvironment, seconds: 120, signal })
      if (code !== 0) return
    }
    // Another thread may have been quicker.
    await rename(made, target).catch(() => {})
  } finally {
    await removeTree(made)
  }
}
