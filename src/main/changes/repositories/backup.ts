import { constants, type Dirent, type Stats } from 'node:fs'
import { copyFile, link, lstat, mkdir, readdir, readlink, rename, rm, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import * as z from 'zod'
import { codeOf } from '../../../shared/errors.ts'
import { inBatches, nullIfMissing, stampAt, stampOf } from '../../system/disk.ts'
import { isMissing } from '../../system/real-path.ts'
import { nameFor } from '../snapshots/object-store.ts'

const MB = 1024 * 1024
/** How much of one repository's objects is copied where they cannot be linked. */
const COPY_BUDGET = 256 * MB
/** These are copied even beyond the budget: there can be too many to protect one by one. */
const SMALL_OBJECT = MB / 4
/** Other programs keep their databases in a git folder too. */
const LARGEST_FOREIGN_FILE = 10 * MB

/** Their files are named after their content, and never change. */
const STORES = ['objects', 'lfs/objects', 'annex/objects']
/** What git is in the middle of writing, or makes again by itself. */
const PASSING = /^objects\/(info$|(.+\/)?(\.?tmp[_-]|multi-pack-index))|^lfs\/(tmp|incomplete)$|\.lock$/
const NEEDED = /(^|\/)(index|sharedindex\.\w+|packed-refs|reftable\/.+|logs\/.+)$/

/** A git folder's files other than objects, at one moment: path, stamp and mode. */
export const Listing = z.array(z.tuple([z.string(), z.string(), z.int()]))
export type Listing = z.infer<typeof Listing>

export const isLink = (mode: number): boolean => (mode & constants.S_IFMT) === constants.S_IFLNK

function nullIfOutOfReach(error: unknown): null {
  if (codeOf(error) === 'EACCES') return null
  return nullIfMissing(error)
}

const entriesOf = async (folder: string): Promise<Dirent[]> =>
  (await readdir(folder, { withFileTypes: true }).catch(nullIfOutOfReach)) ?? []

/**
 * A repository's git folder, kept out of a command's reach: its objects by hard link, and a copy of each version of its
 * other files. It only grows while a turn relies on it, and it starts no process.
 */
export class Backup {
  readonly folder: string
  /** The objects' files that were seen to be here alone. */
  readonly gone = new Set<string>()
  /** Those of them that were gone before the turn. */
  stale = new Set<string>()
  /** The repository's files that cannot be linked, and are too large to copy. */
  readonly unkept = new Set<string>()
  readonly #copyBudget: number
  /** The folders of objects, as they were when last looked through. */
  readonly #stamps = new Map<string, string>()

  constructor(folder: string, copyBudget = COPY_BUDGET) {
    this.folder = folder
    this.#copyBudget = copyBudget
  }

  /** The copy of a listed file. For a link it holds the target. */
  copyOf = (path: string, stamp: string): string => join(this.folder, 'files', nameFor(`${path}\0${stamp}`))

  /** Also gives the folders that hold refs, and the git folders of submodules, which it leaves out. */
  async takeFiles(gitFolder: string, more: string[]) {
    const paths = [...more, 'objects/info/alternates']
    const refFolders: [path: string, stamp: string][] = []
    const modules: string[] = []
    async function walk(folder: string): Promise<void> {
      if (/^refs($|\/(?!remotes\/))/.test(folder))
        refFolders.push([join(gitFolder, folder), stampAt(join(gitFolder, folder))])
      const entries = await entriesOf(join(gitFolder, folder))
      const holds = (name: string): boolean => entries.some((entry) => entry.name === name)
      if (/^(worktrees\/[^/]+\/)?modules\//.test(folder) && holds('HEAD') && holds('objects'))
        return void modules.push(folder)
      for (const entry of entries) {
        const path = folder ? `${folder}/${entry.name}` : entry.name
        if (STORES.includes(path) || PASSING.test(path)) continue
        if (entry.isDirectory()) await walk(path)
        else paths.push(path)
      }
    }
    await walk('')
    await mkdir(join(this.folder, 'files'), { recursive: true })
    const copies = new Set(await readdir(join(this.folder, 'files')))
    const listed = await inBatches(paths, async (path): Promise<Listing> => {
      const file = join(gitFolder, path)
      const stats = await lstat(file).catch(nullIfOutOfReach)
      if (!stats || !(stats.isFile() || stats.isSymbolicLink())) return []
      if (stats.size > LARGEST_FOREIGN_FILE && !NEEDED.test(path)) return []
      const stamp = stampOf(stats)
      const copy = this.copyOf(path, stamp)
      const taken = copies.has(basename(copy)) || (await this.#copy(file, stats, copy))
      return taken ? [[path, stamp, stats.mode]] : []
    })
    return { listing: listed.flat(), refFolders, modules }
  }

  /** False if the file went away, or may not be read. */
  async #copy(file: string, stats: Stats, target: string): Promise<boolean> {
    const temporary = join(this.folder, 'files', crypto.randomUUID())
    try {
      if (stats.isSymbolicLink()) await writeFile(temporary, await readlink(file))
      else await copyFile(file, temporary, constants.COPYFILE_FICLONE)
      await rename(temporary, target)
      return true
    } catch (error) {
      await rm(temporary, { force: true })
      return nullIfOutOfReach(error) ?? false
    }
  }

  /** Take them after the files, so that whatever those name is here. */
  async takeObjects(gitFolder: string): Promise<void> {
    const unlinked: string[] = []
    for (const store of STORES) {
      // The others have a folder for each file. What a turn adds to them comes from its working files.
      const again = store === 'objects' || this.#stamps.get(store) !== stampAt(join(gitFolder, store))
      if (again) await this.#link(gitFolder, store, unlinked)
    }
    if (unlinked.length > 0) await this.#copyObjects(gitFolder, unlinked)
  }

  async #link(gitFolder: string, folder: string, unlinked: string[]): Promise<void> {
    const stamp = stampAt(join(gitFolder, folder))
    if (folder.startsWith('objects/') && this.#stamps.get(folder) === stamp) return
    const [here = [], there = []] = await Promise.all([this.folder, gitFolder].map((at) => entriesOf(join(at, folder))))
    const pathsOf = (entries: Dirent[], kind: 'isFile' | 'isDirectory'): Set<string> =>
      new Set(
        entries.flatMap((each) => (each[kind]() ? `${folder}/${each.name}` : [])).filter((path) => !PASSING.test(path)),
      )
    const [mirrored, present] = [pathsOf(here, 'isFile'), pathsOf(there, 'isFile')]
    for (const path of mirrored) {
      if (!present.has(path)) this.gone.add(path)
      else if (this.gone.delete(path)) this.stale.delete(path)
    }
    const added = [...present].filter((path) => !mirrored.has(path))
    if (added.length > 0 && here.length === 0) await mkdir(join(this.folder, folder), { recursive: true })
    await inBatches(added, (path) =>
      link(join(gitFolder, path), join(this.folder, path)).catch((error: unknown) => {
        if (!isMissing(error) && codeOf(error) !== 'EEXIST') unlinked.push(path)
      }),
    )
    // Packs come last: git writes one before it deletes the loose objects that are in it.
    const below = new Set([...pathsOf(here, 'isDirectory'), ...pathsOf(there, 'isDirectory')])
    const hasPacks = below.delete('objects/pack')
    await inBatches([...below], (each) => this.#link(gitFolder, each, unlinked))
    if (hasPacks) await this.#link(gitFolder, 'objects/pack', unlinked)
    this.#stamps.set(folder, stamp)
  }

  /** The smallest first, so that the fewest are left over. */
  async #copyObjects(gitFolder: string, paths: string[]): Promise<void> {
    const found = await inBatches(paths, async (path) => {
      const stats = await lstat(join(gitFolder, path)).catch(nullIfMissing)
      return stats ? [{ path, stats }] : []
    })
    const files = found.flat().toSorted((a, b) => a.stats.size - b.stats.size)
    let room = files.some(({ stats }) => stats.size > SMALL_OBJECT) ? this.#copyBudget - (await this.#bytes()) : 0
    const fitting = files.filter(({ path, stats: { size } }) => {
      if ((room -= size) >= 0 || size <= SMALL_OBJECT) return true
      // A pack cannot be read without its index beside it.
      for (const each of [path, path.replace(/\.pack$/, '.idx')]) this.unkept.add(each)
      return false
    })
    try {
      await inBatches(fitting, ({ path, stats }) => this.#copy(join(gitFolder, path), stats, join(this.folder, path)))
    } catch (error) {
      this.#stamps.clear()
      throw error
    }
  }

  async #bytes(): Promise<number> {
    const entries = await readdir(this.folder, { recursive: true, withFileTypes: true })
    const files = entries.flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []))
    const found = await inBatches(files, (file) => lstat(file).catch(nullIfMissing))
    return found.reduce((sum, stats) => sum + (stats?.nlink === 1 ? stats.size : 0), 0)
  }

  /** Deletes all that the repository no longer has. No turn may rely on it. */
  async trim(listing: Listing): Promise<void> {
    const current = new Set(listing.map(([path, stamp]) => this.copyOf(path, stamp)))
    const copies = (await entriesOf(join(this.folder, 'files'))).map(({ name }) => join(this.folder, 'files', name))
    const gone = [...this.gone].map((path) => join(this.folder, path))
    const old = [...copies.filter((copy) => !current.has(copy)), ...gone]
    await inBatches(old, (file) => rm(file, { force: true }))
  }
}
