import { existsSync, type Stats } from 'node:fs'
import { lstat, realpath, rm } from 'node:fs/promises'
import { join, posix } from 'node:path'
import * as z from 'zod'
import { limits } from '../../../shared/limits.ts'
import { fields, lineOf, rawChanges, terminated } from '../../git/formats.ts'
import { datelessCommit } from '../../git/objects.ts'
import { isolatedGit } from '../../git/run.ts'
import { inBatches, stampAt, stampOf, writeWhole } from '../../system/disk.ts'
import { isLive } from './generated.ts'
import { withFolders } from './ignore-patterns.ts'
import { nameFor, type ObjectStore } from './object-store.ts'
import { PathSorter, type Scanned, TooManyFiles } from './path-sorter.ts'

/** Git compares change times in whole seconds, so it can miss a second change to a file this young. */
const SETTLED_MS = 2000
const ARGUMENT_CHARS = 8000
/** On macOS git turns both on. It would then list a name with a decomposed accent twice, and miss a change of case. */
const AS_ON_DISK = ['-c', 'core.precomposeunicode=false', '-c', 'core.ignorecase=false']

/** What goes with the index. All processes share both. */
const State = z.object({
  /** The index's stamp. If that differs, a scan was cut off, and the next starts afresh. */
  index: z.string().default(''),
  tree: z.string().nullable().default(null),
  count: z.number().default(0),
  rules: z.string().default(''),
  included: z.array(z.string()).default([]),
  forced: z.array(z.string()).default([]),
  nested: z.array(z.string()).default([]),
  unsettled: z.array(z.tuple([z.string(), z.string()])).default([]),
})
type State = z.infer<typeof State>

export const readState = async (objectStore: ObjectStore): Promise<State> =>
  (await objectStore.readJson('state.json', State)) ?? State.parse({})

const isIgnoreFile = (path: string): boolean => posix.basename(path) === '.gitignore'

export interface Scan {
  tree: string
  /** Stands for `tree`, and changes also with the large files that git would commit. */
  name: string
  /** What the index leaves out: files and whole folders, those among them that git ignores, and large files. */
  hidden: string[]
  ignored: ReadonlySet<string>
  oversized: string[]
  included: string[]
  /** The files in the index that git ignores and does not track. */
  forced: string[]
  repositories: string[]
}

interface ScanHooks {
  /** Hears which tree the index holds, before the folder is compared with that. */
  begin: (tree: string | null) => Promise<void>
  enter: (folder: string) => void
}

/**
 * Brings the snapshot repository's index up to date with the folder. Git finds what differs and stores it, but never
 * chooses what to add: it would pass over nested repositories, and take files of any size.
 */
export async function scanIndex(folder: Scanned, include: string[], hooks: ScanHooks): Promise<Scan> {
  const { root, objectStore, rules } = folder
  const startedAt = Date.now()
  const state = await loadState(objectStore)
  const included = [...new Set([...state.included, ...include])]
  await hooks.begin(state.tree)
  const nested = state.nested.filter((below) => existsSync(join(root, below, '.git')))
  const sorter = new PathSorter(folder, withFolders(included), nested, hooks.enter)

  const finding = [findChanged(folder, state, sorter), findNew(folder, state, sorter)] as const
  await Promise.allSettled(finding)
  const [{ changed, removed, uncovered }] = await Promise.all(finding)
  await sorter.explore(uncovered, limits.snapshotFiles)

  const stamps = [...sorter.hidden].filter(isIgnoreFile).toSorted()
  const rulesStamp = nameFor([rules.stamp, ...stamps.map((path) => stampAt(join(root, path)))].join())
  const rulesChanged = rulesStamp !== state.rules || [...changed, ...sorter.files.keys()].some(isIgnoreFile)
  const gone = new Set([...changed].filter((path) => !sorter.files.has(path)))
  const indexed = rulesChanged ? fields(await git(folder, ['ls-files', '-z'])) : state.forced
  const staying = indexed.filter((path) => !gone.has(path))
  const spared: string[] = []
  // The files in the index that are ignored now leave it, unless something forces them in.
  for (const path of rulesChanged ? await rules.ignoredAmong(staying) : staying) {
    if (await sorter.isForced(path)) spared.push(path)
    else {
      sorter.ignore(path)
      gone.add(path)
    }
  }

  const added = [...sorter.files.keys()]
  const count = state.count - gone.size + added.filter((path) => !changed.has(path)).length
  if (count > limits.snapshotFiles) throw new TooManyFiles()
  const tree = await update(folder, state, [...new Set([...gone, ...removed])], added)
  await objectStore.modes.record(sorter.modes)

  const young = [...sorter.files].filter(([, { ctimeMs }]) => ctimeMs > startedAt - SETTLED_MS)
  const stillYoung = state.unsettled.filter(
    ([path, stamp]) =>
      !changed.has(path) && !gone.has(path) && Number(stamp.split(',').at(-1)) > startedAt - SETTLED_MS,
  )
  const next: State = {
    index: stampAt(objectStore.file('index')),
    tree,
    count,
    rules: rulesStamp,
    included,
    forced: [...new Set([...spared, ...added.filter((path) => sorter.forced.has(path))])],
    nested: [...sorter.nested],
    unsettled: [...stillYoung, ...young.map(([path, stats]): [string, string] => [path, stampOf(stats)])],
  }
  await writeWhole(objectStore.folder, 'state.json', JSON.stringify(next))

  const forced: string[] = []
  for (const path of next.forced) if (!(await sorter.isTracked(path))) forced.push(path)
  return {
    tree,
    name: await withLarge(objectStore, tree, sorter.oversized),
    hidden: [...sorter.hidden],
    ignored: sorter.ignored,
    oversized: [...sorter.oversized.keys()],
    included,
    forced,
    repositories: next.nested,
  }
}

/** A name for `tree` together with the large files beside it. It is a commit, which git takes wherever it takes a tree. */
async function withLarge(objectStore: ObjectStore, tree: string, large: Map<string, Stats>): Promise<string> {
  const lasting = [...large].filter(([path]) => !isLive(path))
  const stamps = lasting.map(([path, { size, mtimeMs }]) => JSON.stringify([path, size, mtimeMs])).toSorted()
  return stamps.length > 0 ? objectStore.write(datelessCommit(tree, null, stamps.join('\n')), 'commit') : tree
}

/** Makes the next scan read every file. */
export const forgetIndex = (objectStore: ObjectStore): Promise<void> => rm(objectStore.file('index'), { force: true })

async function loadState(objectStore: ObjectStore): Promise<State> {
  // Nobody else is at work here, so this was left by a process that was killed.
  await rm(objectStore.file('index.lock'), { force: true })
  const state = await readState(objectStore)
  if (state.index === stampAt(objectStore.file('index'))) return state
  await forgetIndex(objectStore)
  return State.parse({ included: state.included })
}

/**
 * Looks at the paths in the index that changed. `removed` must leave the index even if they are captured again, and
 * `uncovered` is what lies in folders that took a file's place.
 */
async function findChanged(folder: Scanned, state: State, sorter: PathSorter) {
  const [output, missed] = await Promise.all([
    git(folder, ['diff-files', '--raw', '-z']),
    inBatches(state.unsettled, async ([path, stamp]) => {
      const stats = await lstat(join(folder.root, path)).catch(() => null)
      return stats && stampOf(stats) !== stamp ? [path] : []
    }),
  ])
  const changed = new Set([...rawChanges(output).map(({ path }) => path), ...missed.flat()])
  const reachable = new Map<string, Promise<boolean>>()
  const uncovered = await inBatches([...changed], async (path) => {
    // What lies behind a link that took a folder's place is not the folder's.
    const above = join(folder.root, posix.dirname(path))
    if (!reachable.has(above)) reachable.set(above, isRealFolder(above))
    return (await reachable.get(above)) ? sorter.examine(path) : []
  })
  return { changed, removed: missed.flat(), uncovered: uncovered.flat() }
}

async function findNew(folder: Scanned, state: State, sorter: PathSorter): Promise<void> {
  const listing = git(folder, ['ls-files', '-z', '--others', '--directory'])
  const [output] = await Promise.all([listing, folder.rules.refresh()])
  const paths = fields(output).map((path) => path.replace(/\/$/, ''))
  // Every file in the index could be gone, so the exact count comes later.
  await sorter.explore(paths, limits.snapshotFiles + state.count)
}

async function update(folder: Scanned, state: State, removed: string[], added: string[]): Promise<string> {
  if (state.tree && removed.length + added.length === 0) return state.tree
  // Each process reads and writes the whole index, so a few removals go with the additions.
  const few = removed.join('./ ').length < ARGUMENT_CHARS
  if (!few) await git(folder, ['update-index', '--force-remove', '-z', '--stdin'], terminated(removed))
  const removal = few ? ['--force-remove', ...removed.map((path) => `./${path}`), '--no-force-remove'] : []
  await git(folder, ['update-index', ...removal, '--add', '--replace', '-z', '--stdin'], terminated(added))
  return lineOf(await git(folder, ['write-tree']))
}

function git({ root, objectStore }: Scanned, args: string[], input?: string): Promise<Buffer> {
  return isolatedGit(root, { GIT_DIR: objectStore.folder, GIT_WORK_TREE: root })([...AS_ON_DISK, ...args], { input })
}

const isRealFolder = async (folder: string): Promise<boolean> => (await realpath(folder).catch(() => folder)) === folder
