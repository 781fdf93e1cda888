import { constants, type Stats } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { join } from 'node:path'
import { withPinnedPath } from '../../system/real-path.ts'
import { type Copy, type Pieces, versionOf } from './pieces.ts'

/** Copying a file that keeps changing takes at most a twentieth of the time, and adds 100 KB a second. */
const REST_FACTOR = 20
const BYTES_PER_MS = 100

interface Followed {
  version: string
  copy: Copy
  /** When another copy is due. */
  dueAt: number
  /** Open while this version has no copy of its own: a deleted file can still be read through it. */
  uncopied: FileHandle | null
}

/**
 * Keeps a folder's large files. A file is copied when it is first seen. After that each version is recorded at once, but
 * copied only when someone asks or its turn has come, so a live database slows no step.
 */
export class LargeFiles {
  readonly #root: string
  readonly #pieces: Pieces
  readonly #followed = new Map<string, Followed>()

  constructor(root: string, pieces: Pieces) {
    this.#root = root
    this.#pieces = pieces
  }

  /** Returns the file's version, which from now on can be restored. */
  async follow(path: string, stats: Stats): Promise<string> {
    const version = versionOf(stats)
    const known = this.#followed.get(path)
    if (known?.version === version) return version
    await known?.uncopied?.close()
    this.#followed.delete(path)
    const copy = await this.#pieces.find(version)
    if (copy?.exact) {
      this.#followed.set(path, { version, copy, dueAt: known?.dueAt ?? 0, uncopied: null })
      return version
    }
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
    const uncopied = await withPinnedPath(join(this.#root, path), (pinned) => open(pinned, flags))
    try {
      if (!known) await this.#copy(path, version, uncopied)
      else {
        await this.#pieces.save(version, { ...known.copy, exact: false })
        this.#followed.set(path, { ...known, version, uncopied })
      }
    } catch (error) {
      await uncopied.close()
      throw error
    }
    return version
  }

  async #copy(path: string, version: string, file: FileHandle): Promise<void> {
    const { added, ...copy } = await this.#pieces.copy(file, version)
    const isFirst = !this.#followed.has(path)
    const rest = Math.max(REST_FACTOR * (Date.now() - copy.at), isFirst ? 0 : added / BYTES_PER_MS)
    this.#followed.set(path, { version, copy, dueAt: Date.now() + rest, uncopied: null })
    await file.close()
  }

  /** The files without a copy of their present version that are `wanted`, or due. */
  behind(wanted: (path: string) => boolean): string[] {
    return [...this.#followed]
      .filter(([path, { uncopied, dueAt }]) => uncopied && (wanted(path) || dueAt <= Date.now()))
      .map(([path]) => path)
  }

  async catchUp(paths: string[]): Promise<void> {
    for (const path of paths) {
      const followed = this.#followed.get(path)
      if (followed?.uncopied) await this.#copy(path, followed.version, followed.uncopied)
    }
  }

  /** Lets go of the other files. One that was deleted is copied first, as it was at its end. */
  async keepOnly(paths: ReadonlySet<string>): Promise<void> {
    for (const [path, { version, uncopied }] of this.#followed) {
      if (paths.has(path)) continue
      if ((await uncopied?.stat())?.nlink === 0 && uncopied) await this.#copy(path, version, uncopied)
      await uncopied?.close()
      this.#followed.delete(path)
    }
  }

  async forget(): Promise<void> {
    const all = [...this.#followed.values()]
    this.#followed.clear()
    for (const { uncopied } of all) await uncopied?.close()
  }
}
