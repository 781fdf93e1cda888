import { opendir } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { readProjectFile } from '../../system/real-path.ts'
import { textOf } from '../../system/text.ts'

const largestManifest = 1024 * 1024
const mostNamesInSubfolder = 2000

/** For each name, whether it is a folder. A link is not. */
export type Listing = Map<string, boolean>

/** Paths are relative with forward slashes, and the project's own folder is the empty path. */
export const pathIn = (folder: string, name: string): string => posix.join(folder, name).replace(/^\.\/?$|\/$/, '')
export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0))
export const isBelow = (folder: string, path: string): boolean =>
  path.startsWith(folder && `${folder}/`) && path !== folder
/** The folder itself, and then those around it. */
export const upFrom = (folder: string): string[] => (folder === '' ? [''] : [folder, ...upFrom(parentOf(folder))])

/** A project's files, each read once, with some as they were before a change. */
export class ProjectFiles {
  /** A real path. */
  readonly root: string
  readonly #replaced: ReadonlyMap<string, Buffer | null>
  /** By folder, the names to add to what is on disk or, with null, to take away. */
  readonly #differences = new Map<string, Map<string, boolean | null>>()
  readonly #listings = new Map<string, Promise<Listing>>()
  readonly #texts = new Map<string, Promise<string>>()

  constructor(root: string, replaced: ReadonlyMap<string, Buffer | null> = new Map()) {
    this.root = root
    this.#replaced = replaced
    for (const [file, bytes] of replaced) {
      for (const path of bytes ? upFrom(file).slice(0, -1) : [file]) {
        const names = this.#differences.get(parentOf(path)) ?? new Map<string, boolean | null>()
        this.#differences.set(parentOf(path), names.set(posix.basename(path), bytes && path !== file))
      }
    }
  }

  /** Empty for a folder that is missing or cannot be read. */
  list(folder: string): Promise<Listing> {
    const listing = this.#listings.get(folder) ?? this.#list(folder)
    this.#listings.set(folder, listing)
    return listing
  }

  async has(path: string): Promise<boolean> {
    return (await this.list(parentOf(path))).has(posix.basename(path))
  }

  /** Empty for a file that is missing. Refuses one that is too large, is no regular file or lies outside the project. */
  text(path: string): Promise<string> {
    const text = this.#texts.get(path) ?? this.#read(path)
    this.#texts.set(path, text)
    return text
  }

  /** The text of all the folder's files with such a name, for a search that can do without the unreadable ones. */
  async textsIn(folder: string, pattern: RegExp): Promise<string> {
    const names = [...(await this.list(folder)).keys()].filter((name) => pattern.test(name)).slice(0, 20)
    return (await Promise.all(names.map((name) => this.text(pathIn(folder, name)).catch(() => '')))).join('\n')
  }

  async #read(path: string): Promise<string> {
    if (!(await this.has(path))) return ''
    const file = join(this.root, path)
    return textOf(this.#replaced.get(path) ?? (await readProjectFile(this.root, file, largestManifest)))
  }

  async #list(folder: string): Promise<Listing> {
    const listing: Listing = new Map()
    const entries = await opendir(join(this.root, folder), { bufferSize: 512 }).catch(() => [])
    for await (const entry of entries) {
      if (listing.set(entry.name, entry.isDirectory()).size >= mostNamesInSubfolder && folder !== '') break
    }
    for (const [name, isFolder] of this.#differences.get(folder) ?? []) {
      if (isFolder === null) listing.delete(name)
      else listing.set(name, isFolder)
    }
    return listing
  }
}
