import { setImmediate as nextTurn } from 'node:timers/promises'
import pLimit from 'p-limit'
import * as z from 'zod'
import type { ProjectId } from '../../shared/ids.ts'
import type { Store } from '../store/store.ts'
import { statOf } from '../system/disk.ts'
import { realPathOf } from '../system/real-path.ts'
import type { SecretArchive, Sighting } from './archive.ts'
import { settledTime, sourceFinder } from './finder.ts'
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

export type ProjectSecrets = ReturnType<typeof projectSecrets>

/** Learns one project's secrets from its files. */
export function projectSecrets(id: ProjectId, store: Store, archive: SecretArchive, warrantHome: string) {
  const known = new KnownSecrets(archive.key)
  const finders = new Map<string, ReturnType<typeof sourceFinder>>()
  const byRealPath = new Map<string, { changedAt: number; hasPlaceholder: boolean }>()
  const oneAtATime = pLimit(1)

  function readRevealed(): void {
    const saved = store.consents.get(id, REVEALED)
    known.setRevealed(saved ? z.array(z.string()).parse(JSON.parse(saved.content)) : [])
  }

  function reveal(file: string, revealed: boolean): void {
    store.transaction(() => {
      readRevealed()
      const files = [...known.revealed.filter((other) => other !== file), ...(revealed ? [file] : [])]
      store.consents.save(id, REVEALED, { digest: '', given: true, content: JSON.stringify(files) })
    })
    readRevealed()
  }

  function sourcesIn(folder: string): Promise<string[]> {
    // Worktrees come and go.
    for (const [other, finder] of finders.has(folder) ? [] : finders)
      if (!statOf(other) && finders.delete(other)) finder.stopWatching()
    const finder = finders.get(folder) ?? sourceFinder(folder, warrantHome)
    finders.set(folder, finder)
    return finder.sources()
  }

  function remember(sightings: Sighting[]): void {
    const added = sightings.filter((sighting) => known.add(sighting))
    archive.add(id, added)
  }

  /** Returns the values that are new, and could be ordinary. */
  async function learn(kind: SourceKind, file: string, text: string): Promise<string[]> {
    const fresh: string[] = []
    let room = MOST_VALUES
    for (const { 0: slice, index } of text.matchAll(SLICES)) {
      if (index > 0) await nextTurn()
      const found = secretsIn(kind, slice).slice(0, room)
      fresh.push(...found.flatMap(({ name, value }) => (name === KEY_NAME || known.has(value) ? [] : [value])))
      remember(found.map((each) => ({ in: 'source', file, ...each })))
      if ((room -= found.length) === 0) break
    }
    return fresh
  }

  async function readSources(files: string[], { root, mayRead, nameOf }: Scope): Promise<string[]> {
    const fresh: string[] = []
    const suspects = new Set<string>()
    for (const file of files) {
      const real = statOf(file)?.isSymbolicLink() ? await realPathOf(file).catch(() => file) : file
      const stats = statOf(real)
      if (!stats?.isFile() || (real !== file && !mayRead(real))) continue
      if (byRealPath.get(real)?.changedAt !== stats.ctimeMs) {
        const [changedAt, text] = [settledTime(stats), await readStart(real)]
        fresh.push(...(await learn(kindOf(file) ?? 'other', nameOf(real), text)))
        byRealPath.set(real, { changedAt, hasPlaceholder: hasPlaceholder(text) })
      }
      if (byRealPath.get(real)?.hasPlaceholder) suspects.add(real)
    }
    // A value is judged once, when it is first seen. So committing it later does not reveal it.
    const shown = new Set(fresh.length > 0 ? await shownBySource(root, fresh).catch(() => []) : [])
    const ordinary = fresh.filter((value) => shown.has(value) || root.includes(value))
    remember(ordinary.map((value) => ({ in: 'committed code', value })))
    return [...suspects]
  }

  /** Catches up with the files. Returns those that hold a placeholder. */
  async function look(scope: Scope): Promise<string[]> {
    // Another process may have changed it.
    readRevealed()
    const found = await Promise.all(scope.folders.filter(statOf).map(sourcesIn))
    return oneAtATime(readSources, [...scope.files, ...found.flat()], scope)
  }

  for (const sighting of archive.read(id)) known.add(sighting)
  readRevealed()
  return { known, look, remember, reveal, stopWatching: () => finders.forEach((finder) => finder.stopWatching()) }
}
