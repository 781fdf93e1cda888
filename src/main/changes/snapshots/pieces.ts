import { hash } from 'node:crypto'
import { constants, existsSync, type Stats } from 'node:fs'
import { type FileHandle, open, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import * as z from 'zod'
import { Refusal } from '../../../shared/errors.ts'
import { inBatches, namesIn, nullIfMissing, writeWhole } from '../../system/disk.ts'
import { withPinnedPath } from '../../system/real-path.ts'

const PIECE_BYTES = 512 * 1024

const Copy = z.object({
  pieces: z.array(z.string()),
  bytes: z.number(),
  at: z.number(),
  /** False when the file was being written meanwhile, or when an earlier version's copy stands in for this one. */
  exact: z.boolean(),
})
export type Copy = z.infer<typeof Copy>

const hashOf = (content: Buffer | string): string => hash('sha1', content)

/** A large file's version is named after its metadata, so that noticing a change reads nothing. */
export const versionOf = ({ ino, size, mtimeMs, birthtimeMs }: Stats): string =>
  `large-${hashOf([ino, size, mtimeMs, birthtimeMs].join())}`

/** Each piece is valid until the next is asked for. */
async function* piecesOf(file: FileHandle, size: number): AsyncIterable<Buffer> {
  const buffer = Buffer.allocUnsafe(PIECE_BYTES)
  for (let at = 0; at < size; at += PIECE_BYTES) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(PIECE_BYTES, size - at), at)
    yield buffer.subarray(0, bytesRead)
  }
}

/** Copies of large files, in pieces of one size, so that a new version of a database or a log adds only what changed. */
export class Pieces {
  readonly #copies: string
  readonly #pieces: string

  constructor(folder: string) {
    this.#copies = join(folder, 'large')
    this.#pieces = join(folder, 'pieces')
  }

  async find(version: string): Promise<Copy | null> {
    const text = await readFile(join(this.#copies, version), 'utf8').catch(nullIfMissing)
    return text === null ? null : Copy.parse(JSON.parse(text))
  }

  save(version: string, copy: Copy): Promise<void> {
    return writeWhole(this.#copies, version, JSON.stringify(copy))
  }

  /** Also tells how many bytes it added to the store. */
  async copy(file: FileHandle, version: string): Promise<Copy & { added: number }> {
    let added = 0
    for (let attempt = 1; ; attempt++) {
      const [at, before] = [Date.now(), await file.stat()]
      const pieces: string[] = []
      for await (const piece of piecesOf(file, before.size)) {
        const name = hashOf(piece)
        if (await this.#add(name, piece)) added += piece.length
        pieces.push(name)
      }
      const exact = versionOf(await file.stat()) === versionOf(before)
      if (!exact && attempt === 1) continue
      const copy = { pieces, bytes: before.size, at, exact }
      await this.save(version, copy)
      return { ...copy, added }
    }
  }

  async copyFrom(source: Pieces, version: string): Promise<void> {
    const copy = await source.find(version)
    if (!copy) return
    for (const name of copy.pieces) await this.#add(name, await readFile(join(source.#pieces, name)))
    await this.save(version, copy)
  }

  async #add(name: string, piece: Buffer): Promise<boolean> {
    if (existsSync(join(this.#pieces, name))) return false
    await writeWhole(this.#pieces, name, piece)
    return true
  }

  async #need(version: string): Promise<Copy> {
    const copy = await this.find(version)
    if (!copy) throw new Refusal('The snapshot that held this content is gone.')
    return copy
  }

  async *read(version: string): AsyncIterable<Buffer> {
    for (const name of (await this.#need(version)).pieces) yield readFile(join(this.#pieces, name))
  }

  /** Whether the file is that version, or has the content that restoring the version gives. */
  async matches(file: FileHandle, version: string): Promise<boolean> {
    const stats = await file.stat()
    if (versionOf(stats) === version) return true
    const names = (await this.find(version))?.pieces.values()
    if (!names) return false
    for await (const piece of piecesOf(file, stats.size)) if (hashOf(piece) !== names.next().value) return false
    return names.next().done === true
  }

  /** The files that serve none of these versions, nor any saved after `since`. */
  async unneeded(versions: ReadonlySet<string>, since: number): Promise<string[]> {
    const [files, needed] = [new Array<string>(), new Set<string>()]
    await inBatches(await namesIn(this.#copies), async (version) => {
      const file = join(this.#copies, version)
      if (version.startsWith('tmp') || (!versions.has(version) && (await stat(file)).mtimeMs < since)) files.push(file)
      else for (const name of (await this.#need(version)).pieces) needed.add(name)
    })
    const pieces = (await namesIn(this.#pieces)).filter((name) => !needed.has(name))
    return [...files, ...pieces.map((name) => join(this.#pieces, name))]
  }
}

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
