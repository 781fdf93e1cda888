import { setImmediate as nextTick } from 'node:timers/promises'
import fuzzysort from 'fuzzysort'
import { limits } from '../../shared/limits.ts'
import { type Walk, walkFiles } from './ripgrep.ts'

const RESULTS = 30
/** Files that are matched without a pause, and that are quick enough to list again for every query. */
const SLICE = 5000
/** Ranking a name takes over a kilobyte, so only this many of the likeliest are ranked. */
const RANKED = 1000
const STALE_MS = 2000
const KEEP_MS = 30_000
const ACCENTS = /[\u0300-\u036f]/g

type File = { name: string; folded: string }

interface Folder {
  files: File[]
  listedAt: number
  listing?: Promise<File[]> | undefined
  expiry?: NodeJS.Timeout
}

const folders = new Map<string, Folder>()

/** Without case and accents, as fuzzysort compares. */
const fold = (text: string): string => text.normalize('NFD').replace(ACCENTS, '').toLowerCase()

async function list(walk: Walk, folder: Folder): Promise<File[]> {
  const files: File[] = []
  await walkFiles(walk, (name) => files.push({ name, folded: fold(name) }) < limits.snapshotFiles)
  folder.listedAt = performance.now()
  return (folder.files = files)
}

/** A large folder answers from its last listing while the next is made. */
async function filesOf(walk: Walk): Promise<File[]> {
  const folder = folders.get(walk.folder) ?? { files: [], listedAt: 0 }
  folders.set(walk.folder, folder)
  clearTimeout(folder.expiry)
  folder.expiry = setTimeout(() => folders.delete(walk.folder), KEEP_MS).unref()
  const refresh = () => (folder.listing ??= list(walk, folder).finally(() => (folder.listing = undefined)))
  if (folder.files.length <= SLICE) return refresh()
  // After a failure the next query waits for a listing, and so reports the cause.
  if (performance.now() - folder.listedAt > STALE_MS) refresh().catch(() => folders.delete(walk.folder))
  return folder.files
}

function hasLetters(text: string, word: string, from: number): boolean {
  let at = from
  for (const letter of word) {
    at = text.indexOf(letter, at) + 1
    if (at === 0) return false
  }
  return true
}

/** Lower is likelier: a whole word before scattered letters, and in the file's own name before its folders. */
function distance(path: string, word: string): number {
  if (!hasLetters(path, word, 0)) return Infinity
  const name = path.lastIndexOf('/') + 1
  if (path.includes(word)) return path.includes(word, name) ? 0 : 1
  return hasLetters(path, word, name) ? 2 : 3
}

async function likeliest(files: File[], words: string[]): Promise<string[]> {
  let best: { name: string; cost: number }[] = []
  for (let start = 0; start < files.length; start += SLICE) {
    if (start > 0) await nextTick()
    const worst = best[RANKED - 1]?.cost ?? Infinity
    for (const { name, folded } of files.slice(start, start + SLICE)) {
      const far =
        words.length > 0 ? words.reduce((sum, word) => sum + distance(folded, word), 0) : name.split('/').length
      // Of two that are equally far, the shorter is likelier.
      const cost = far - 1 / name.length
      if (cost < worst) best.push({ name, cost })
    }
    best = best.sort((a, b) => a.cost - b.cost || (a.name < b.name ? -1 : 1)).slice(0, RANKED)
  }
  return best.map(({ name }) => name)
}

/** The best fuzzy matches among a folder's files. Without a query, those nearest the top. */
export async function findByName(walk: Walk, query: string): Promise<string[]> {
  const words = fold(query).split(/\s+/).filter(Boolean)
  const names = await likeliest(await filesOf(walk), words)
  if (words.length === 0) return names.slice(0, RESULTS)
  // Fuzzysort would keep for ever what it prepared by itself.
  const prepared = names.map((name) => fuzzysort.prepare(name))
  return fuzzysort.go(query.trim(), prepared, { limit: RESULTS, threshold: 0 }).map(({ target }) => target)
}
