import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import * as z from 'zod'
import type { ProjectId } from '../../shared/ids.ts'
import type { Store } from '../store/store.ts'
import { statOf } from '../system/disk.ts'
import { realPathOf } from '../system/real-path.ts'
import type { SecretArchive, Sighting } from './archive.ts'
import { SourceFinder, stampOf } from './finder.ts'
import { readStart, shownBySource } from './holders.ts'
import { KnownSecrets } from './known.ts'
import { hasPlaceholder } from './placeholders.ts'
import { kindOf, type SourceKind } from './sources.ts'
import { KEY_NAME, secretsIn } from './values.ts'

const MOST_VALUES = 10_000
/** A huge file is parsed in slices of whole lines, so that the engine goes on answering. */
const SLICES = /[^]{1,131072}.{0,32768}/g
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
  readonly #warrantHome: string
  readonly #finders = new Map<string, SourceFinder>()
  /** By real path. */
  readonly #files = new Map<string, { stamp: number; hasPlaceholder: boolean }>()
  readonly #inTurn = pLimit(1)

  constructor(id: ProjectId, store: Store, archive: SecretArchive, warrantHome: string) {
    this.#id = id
    this.#store = store
    this.#archive = archive
    this.#warrantHome = warrantHome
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

  #finderOf(folder: string): SourceFinder {
    const known = this.#finders.get(folder)
    if (known) return known
    // Worktrees come and go.
    for (const [other, finder] of this.#finders) {
      if (statOf(other)) continue
      finder.stopWatching()
      this.#finders.delete(other)
    }
    const finder = new SourceFinder(folder, this.#warrantHome)
    this.#finders.set(folder, finder)
    return finder
  }

  stopWatching(): void {
    for (const finder of this.#finders.values()) finder.stopWatching()
  }

  /** Catches up with the files. Returns those that hold a placeholder. */
  async look(scope: Scope): Promise<string[]> {
    // Another process may have changed it.
    this.#readRevealed()
    const found = await Promise.all(scope.folders.filter(statOf).map((folder) => this.#finderOf(folder).sources()))
    return this.#inTurn(async () => {
      const fresh: string[] = []
      const suspects = new Set<string>()
      for (const file of [...scope.files, ...found.flat()]) {
        const real = statOf(file)?.isSymbolicLink() ? await realPathOf(file).catch(() => file) : file
        const stats = statOf(real)
        if (!stats?.isFile() || (real !== file && !scope.mayRead(real))) continue
        if (this.#files.get(real)?.stamp !== stats.ctimeMs) {
          const stamp = stampOf(stats)
          const text = await readStart(real)
          fresh.push(...(await this.#learn(kindOf(file) ?? 'other', scope.nameOf(real), text)))
          this.#files.set(real, { stamp, hasPlaceholder: hasPlaceholder(text) })
        }
        if (this.#files.get(real)?.hasPlaceholder) suspects.add(real)
      }
      if (fresh.length > 0) await this.#judge(scope.root, fresh)
      return [...suspects]
    })
  }

  remember(sightings: Sighting[]): void {
    const added = sightings.filter((sighting) => this.known.add(sighting))
    this.#archive.add(this.#id, added)
  }

  /** Returns the values that are new, and could be ordinary. */
  async #learn(kind: SourceKind, file: string, text: string): Promise<string[]> {
    const fresh: string[] = []
    let room = MOST_VALUES
    for (const { 0: slice, index } of text.matchAll(SLICES)) {
      if (index > 0) await nextTurn()
      const found = secretsIn(kind, slice).slice(0, room)
      fresh.push(...found.flatMap(({ name, value }) => (name === KEY_NAME || this.known.has(value) ? [] : [value])))
      this.remember(found.map((each) => ({ in: 'source', file, ...each })))
      if ((room -= found.length) === 0) break
    }
    return fresh
  }

  /** A value is judged once, when it is first seen. So committing it later does not reveal it. */
  async #judge(root: string, values: string[]): Promise<void> {
    const shown = new Set(await shownBySource(root, values).catch(() => []))
    const ordinary = values.filter((value) => shown.has(value) || root.includes(value))
    this.remember(ordinary.map((value) => ({ in: 'committed code', value })))
  }
}
