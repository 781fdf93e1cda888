import { stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { asRefusal, followLinks, isMissing, linkTargetAt } from '../system/real-path.ts'
import { type Entry, type FileEntry, type LinkEntry, readEntry } from './entry.ts'

/** Paths are real, but for the last name of a link that is removed or moved. */
export type Step =
  | { kind: 'folder'; path: string }
  | { kind: 'create'; path: string; entry: FileEntry }
  | { kind: 'rewrite'; path: string; before: Buffer; after: Buffer }
  | { kind: 'remove'; path: string; entry: FileEntry | LinkEntry }
  | { kind: 'move'; path: string; to: string; entry: FileEntry | LinkEntry }

/** The disk as it will be after the steps so far, so that each section of a patch sees those before it. */
export class Draft {
  readonly steps: Step[] = []
  /** What the disk held at each path that was looked at. */
  readonly found = new Map<string, Entry>()
  readonly #entries = new Map<string, Entry>()
  readonly #filesByInode = new Map<string, FileEntry>()
  readonly #newFolders = new Set<string>()
  readonly #check: (realPath: string) => void

  constructor(check: (realPath: string) => void) {
    this.#check = check
  }

  /** The real path of what an absolute path leads to. */
  follow(path: string): Promise<string> {
    return followLinks(path, async (step) => {
      const entry = this.#known(step)
      if (!entry) return linkTargetAt(step)
      return entry.kind === 'link' ? entry.target : null
    })
  }

  /** The same, but a link at the end stands for itself. */
  async followFolders(path: string): Promise<string> {
    return join(await this.follow(dirname(path)), basename(path))
  }

  async look(path: string): Promise<Entry> {
    this.#check(path)
    const known = this.#known(path)
    if (known) return known
    let entry = await readEntry(path)
    this.found.set(path, entry)
    if (entry.kind === 'file' && entry.inode !== null) {
      // Hard links share one entry, so that an edit under one name shows under the other.
      const shared = this.#filesByInode.get(entry.inode) ?? { ...entry }
      this.#filesByInode.set(entry.inode, shared)
      entry = shared
    }
    this.#entries.set(path, entry)
    return entry
  }

  async create(path: string, bytes: Buffer): Promise<void> {
    await this.#makeFolder(dirname(path), path)
    // Deleting and adding is how a whole file is rewritten: a script stays executable, and a secret private.
    const replaced = this.found.get(path)
    const mode = replaced?.kind === 'file' ? replaced.mode : null
    const entry: FileEntry = { kind: 'file', bytes, mode, inode: null }
    this.steps.push({ kind: 'create', path, entry: { ...entry } })
    this.#entries.set(path, entry)
  }

  rewrite(path: string, entry: FileEntry, after: Buffer): void {
    if (!after.equals(entry.bytes)) this.steps.push({ kind: 'rewrite', path, before: entry.bytes, after })
    entry.bytes = after
  }

  remove(path: string, entry: FileEntry | LinkEntry): void {
    this.steps.push({ kind: 'remove', path, entry: { ...entry } })
    this.#entries.set(path, { kind: 'missing' })
  }

  async move(path: string, entry: FileEntry | LinkEntry, to: string): Promise<void> {
    await this.#makeFolder(dirname(to), to)
    this.steps.push({ kind: 'move', path, to, entry: { ...entry } })
    this.#entries.set(path, { kind: 'missing' })
    this.#entries.set(to, entry)
  }

  /** Below a name that the draft has replaced, the disk is not asked: there the name may still be a link. */
  #known(path: string): Entry | undefined {
    const entry = this.#entries.get(path)
    if (entry) return entry
    for (let below = path; below !== dirname(below); below = dirname(below)) {
      const above = this.#entries.get(dirname(below))
      if (above && (above.kind !== 'folder' || this.#newFolders.has(dirname(below)))) return { kind: 'missing' }
    }
    return undefined
  }

  async #makeFolder(path: string, forFile: string): Promise<void> {
    const kind = this.#known(path)?.kind ?? (await kindOnDisk(path))
    if (kind === 'folder') return
    if (kind !== 'missing') throw new Refusal(`Cannot create ${forFile}: ${path} is a file, not a folder.`)
    this.#check(path)
    await this.#makeFolder(dirname(path), forFile)
    this.steps.push({ kind: 'folder', path })
    this.#entries.set(path, { kind: 'folder' })
    this.#newFolders.add(path)
  }
}

async function kindOnDisk(path: string): Promise<Entry['kind']> {
  try {
    return (await stat(path)).isDirectory() ? 'folder' : 'file'
  } catch (error) {
    if (isMissing(error)) return 'missing'
    throw asRefusal(error, `Cannot read ${path}`)
  }
}
