import * as z from 'zod'
import type { ProjectId } from '../../shared/ids.ts'
import { readRealFile, realPathOf } from '../access/real-path.ts'
import { textOf } from '../config/text.ts'
import type { Store } from '../store/store.ts'
import type { SecretArchive, Sighting } from './archive.ts'
import { SourceFinder, stampOf, statsOf } from './finder.ts'
import { shownBySource } from './holders.ts'
import { KnownSecrets } from './known.ts'
import { hasPlaceholder } from './placeholders.ts'
import { kindOf } from './sources.ts'
import { KEY_NAME, secretsIn } from './values.ts'

export const LARGEST_SOURCE = 1024 * 1024
const REVEALED = 'revealed-files'

/** What to look through. */
export interface Scope {
  /** The folder of the thread's files. */
  root: string
  folders: string[]
  files: string[]
  /** A link must not lead Warrant to read what the thread may not. */
  mayRead: (real: string) => boolean
  /** A worktree's copy of a file goes by the same name as the project's. */
  nameOf: (real: string) => string
}

/** Learns one project's secrets from its files. */
export class ProjectSecrets {
  readonly known: KnownSecrets
  readonly #id: ProjectId
  readonly #store: Store
  readonly #archive: SecretArchive
  readonly #home: string
  readonly #finders = new Map<string, SourceFinder>()
  /** By real path. `reading` gives whether the file holds a placeholder. */
  readonly #files = new Map<string, { stamp: number; reading: Promise<boolean> }>()
  #unsaved: (Sighting & { isNew: boolean })[] = []

  constructor(id: ProjectId, store: Store, archive: SecretArchive, home: string) {
    this.#id = id
    this.#store = store
    this.#archive = archive
    this.#home = home
    this.known = new KnownSecrets(() => archive.key)
    for (const sighting of archive.read(id)) this.known.add(sighting)
    this.#readRevealed()
  }

  #readRevealed(): void {
    const saved = this.#store.consents.get(this.#id, REVEALED)
    this.known.revealed = saved ? z.array(z.string()).parse(JSON.parse(saved.content)) : []
  }

  reveal(file: string, revealed: boolean): void {
    this.#store.transaction(() => {
      this.#readRevealed()
      const files = [...this.known.revealed.filter((other) => other !== file), ...(revealed ? [file] : [])]
      this.#store.consents.save(this.#id, REVEALED, { digest: '', given: true, content: JSON.stringify(files) })
    })
    this.#readRevealed()
  }

  finderOf(folder: string): SourceFinder {
    const finder = this.#finders.get(folder) ?? new SourceFinder(folder, this.#home)
    this.#finders.set(folder, finder)
    return finder
  }

  /** Frees the listings of worktrees that have gone. */
  tidy(): void {
    for (const folder of this.#finders.keys()) if (!statsOf(folder)) this.#finders.delete(folder)
  }

  /** Catches up with the files. Returns those that hold a placeholder. */
  async look(scope: Scope): Promise<string[]> {
    // Another process may have changed it.
    this.#readRevealed()
    const found = await Promise.all(scope.folders.map((folder) => this.finderOf(folder).sources()))
    const suspects: string[] = []
    for (const file of [...scope.files, ...found.flat()]) {
      const real = statsOf(file)?.isSymbolicLink() ? await realPathOf(file).catch(() => file) : file
      if (await this.#read(file, real, scope)) suspects.push(real)
    }
    await this.#save(scope.root)
    return suspects
  }

  async #read(file: string, real: string, { mayRead, nameOf }: Scope): Promise<boolean> {
    const stats = statsOf(real)
    if (!stats?.isFile() || (real !== file && !mayRead(real))) return false
    const last = this.#files.get(real)
    if (last?.stamp === stats.ctimeMs) return last.reading
    const learn = (bytes: Buffer): boolean => {
      const text = textOf(bytes)
      for (const found of secretsIn(kindOf(file) ?? 'key', text)) {
        const sighting = { ...found, file: nameOf(real) }
        const isNew = !this.known.has(found.value)
        if (this.known.add(sighting)) this.#unsaved.push({ ...sighting, isNew })
      }
      return hasPlaceholder(text)
    }
    const reading = readRealFile(real, LARGEST_SOURCE).then(learn, () => false)
    this.#files.set(real, { stamp: stampOf(stats), reading })
    return reading
  }

  /** A value is judged once, when it is first seen. So committing it later does not reveal it. */
  async #save(root: string): Promise<void> {
    const sightings = this.#unsaved.splice(0)
    if (sightings.length === 0) return
    const fresh = sightings.filter(({ isNew, name }) => isNew && name !== KEY_NAME)
    const values = fresh.map(({ value }) => value)
    const shown = new Set(values.length > 0 ? await shownBySource(root, values).catch(() => []) : [])
    const ordinary = fresh
      .filter(({ value }) => shown.has(value) || root.includes(value))
      .map((sighting) => ({ ...sighting, file: null }))
    for (const sighting of ordinary) this.known.add(sighting)
    this.#archive.add(this.#id, [...sightings, ...ordinary])
  }
}
