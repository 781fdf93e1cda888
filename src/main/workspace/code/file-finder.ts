import { setImmediate as nextTick } from 'node:timers/promises'
import fuzzysort, { type Prepared } from 'fuzzysort'
import { limits } from '../../../shared/limits.ts'
import { type Walk, walkFiles } from './ripgrep.ts'

const RESULTS = 30
/** Files that are matched without a pause, and that are quick enough to list again for every query. */
const SLICE = 5000
const STALE_MS = 2000
const KEEP_MS = 30_000

interface Index {
  files: Map<string, Prepared>
  at: number
}

interface Folder {
  index?: Index
  listing?: Promise<Index> | undefined
  expiry?: NodeJS.Timeout
}

const folders = new Map<string, Folder>()

async function list(walk: Walk, previous: Index | undefined): Promise<Index> {
  const files = new Map<string, Prepared>()
  await walkFiles(
    walk,
    (file) => files.set(file, previous?.files.get(file) ?? fuzzysort.prepare(file)).size < limits.snapshotFiles,
  )
  return { files, at: performance.now() }
}

/** A large folder answers from its last listing while the next is made. */
async function indexOf(walk: Walk): Promise<Index> {
  const folder = folders.get(walk.folder) ?? {}
  folders.set(walk.folder, folder)
  clearTimeout(folder.expiry)
  folder.expiry = setTimeout(() => folders.delete(walk.folder), KEEP_MS).unref()
  const refresh = () =>
    (folder.listing ??= list(walk, folder.index)
      .then((index) => (folder.index = index))
      .finally(() => (folder.listing = undefined)))

  const { index } = folder
  if (!index || index.files.size <= SLICE) return refresh()
  // After a failure the next query waits for a listing, and so reports the cause.
  if (performance.now() - index.at > STALE_MS) refresh().catch(() => folders.delete(walk.folder))
  return index
}

interface Match {
  target: string
  score: number
}

const byRank = (a: Match, b: Match): number =>
  b.score - a.score || a.target.length - b.target.length || (a.target < b.target ? -1 : 1)

function bestOf(query: string, files: Prepared[]): readonly Match[] {
  if (query) return fuzzysort.go(query, files, { limit: RESULTS, threshold: 0 })
  return files.map(({ target }) => ({ target, score: -target.split('/').length }))
}

/** The best fuzzy matches among a folder's files. Without a query, those nearest the top. */
export async function findByName(walk: Walk, query: string): Promise<string[]> {
  const files = [...(await indexOf(walk)).files.values()]
  let best: Match[] = []
  for (let start = 0; start < files.length; start += SLICE) {
    if (start > 0) await nextTick()
    best = [...best, ...bestOf(query.trim(), files.slice(start, start + SLICE))].sort(byRank).slice(0, RESULTS)
  }
  return best.map(({ target }) => target)
}
