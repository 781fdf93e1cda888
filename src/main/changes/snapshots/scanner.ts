import { existsSync } from 'node:fs'
import { lstat, readFile, realpath, rm } from 'node:fs/promises'
import { join, posix } from 'node:path'
import * as z from 'zod'
import { limits } from '../../../shared/limits.ts'
import { fields, rawChanges, terminated, lineOf } from '../../git/formats.ts'
import { isolatedGit } from '../../git/run.ts'
import { inBatches, stampAt, stampOf, writeWhole } from '../../system/disk.ts'
import { isLive } from './generated.ts'
import { type IgnorePatterns, withFolders } from './ignore-patterns.ts'
import { nameFor, type ObjectStore } from './object-store.ts'
import { PathSorter, TooManyFiles } from './path-sorter.ts'
import type { PrivateModes } from './private-modes.ts'
import { withLarge } from './trees.ts'

/** Git compares change times in whole seconds, so it can miss a second change to a file this young. */
const SETTLED_MS = 2000
const ARGUMENT_CHARS = 8000
/** On macOS git turns both on. It would then list a name with a decomposed accent twice, and miss a change of case. */
const AS_ON_DISK = ['-c', 'core.precomposeunicode=false', '-c', 'core.ignorecase=false']

/** What goes with the index. All processes share both. */
const State = z.object({
  /** The index's stamp. If that differs, a scan was cut off, and the next starts afresh. */
  index: z.string(),
  tree: z.string().nullable(),
  count: z.number(),
  rules: z.string(),
  included: z.array(z.string()),
  forced: z.array(z.string()),
  nested: z.array(z.string()),
  unsettled: z.array(z.tuple([z.string(), z.string()])),
})
type State = z.infer<typeof State>

const EMPTY: State = {
  index: '',
  tree: null,
  count: 0,
  rules: '',
  included: [],
  forced: [],
  nested: [],
  unsettled: [],
}

export async function readState(objectStore: ObjectStore): Promise<State> {
  return readFile(objectStore.file('state.json'), 'utf8')
    .then((text) => State.parse(JSON.parse(text)))
    .catch(() => EMPTY)
}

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

export interface ScanHooks {
  /** Hears which tree the index holds, before the folder is compared with that. */
  begin(tree: string | null): Promise<void>
  enter(folder: string): void
}

/**
 * Brings the snapshot repository's index up to date with the folder. Git finds what differs and stores it, but never chooses what
 * to add: it would pass over nested repositories, and take files of any size.
 */
export class Scanner {
  readonly #root: string
  readonly #warrantHome: string
  readonly #objectStore: ObjectStore
  readonly #rules: IgnorePatterns
  readonly #modes: PrivateModes

  /** `warrantHome` is where Warrant's own data is, relative to the root. */
  constructor(root: string, warrantHome: string, objectStore: ObjectStore, rules: IgnorePatterns, modes: PrivateModes) {
    this.#root = root
    this.#warrantHome = warrantHome
    this.#objectStore = objectStore
    this.#rules = rules
    this.#modes = modes
  }

  async scan(include: string[], hooks: ScanHooks): Promise<Scan> {
    const startedAt = Date.now()
    const state = await this.#load()
    const included = [...new Set([...state.included, ...include])]
    await hooks.begin(state.tree)
    const sorter = new PathSorter({
      root: this.#root,
      warrantHome: this.#warrantHome,
      rules: this.#rules,
      included: withFolders(included),
      nested: state.nested.filter((folder) => existsSync(join(this.#root, folder, '.git'))),
      enter: (folder) => hooks.enter(folder),
    })

    const finding = [this.#findChanged(state, sorter), this.#findNew(state, sorter)] as const
    await Promise.allSettled(finding)
    const [{ changed, removed, uncovered }] = await Promise.all(finding)
    await sorter.explore(uncovered, limits.snapshotFiles)

    const stamps = [...sorter.hidden].filter(isIgnoreFile).toSorted()
    const rules = nameFor([this.#rules.stamp, ...stamps.map((path) => stampAt(join(this.#root, path)))].join())
    const rulesChanged = rules !== state.rules || [...changed, ...sorter.files.keys()].some(isIgnoreFile)
    const gone = new Set([...changed].filter((path) => !sorter.files.has(path)))
    const indexed = rulesChanged ? fields(await this.#git(['ls-files', '-z'])) : state.forced
    const { evicted, spared } = await this.#evict(
      indexed.filter((path) => !gone.has(path)),
      rulesChanged,
      sorter,
    )
    for (const path of evicted) gone.add(path)

    const added = [...sorter.files.keys()]
    const count = state.count - gone.size + added.filter((path) => !changed.has(path)).length
    if (count > limits.snapshotFiles) throw new TooManyFiles()
    const tree = await this.#update(state, [...new Set([...gone, ...removed])], added)
    await this.#modes.record(sorter.modes)

    const young = [...sorter.files].filter(([, { ctimeMs }]) => ctimeMs > startedAt - SETTLED_MS)
    const stillYoung = state.unsettled.filter(
      ([path, stamp]) =>
        !changed.has(path) && !gone.has(path) && Number(stamp.split(',').at(-1)) > startedAt - SETTLED_MS,
    )
    const next: State = {
      index: stampAt(this.#objectStore.file('index')),
      tree,
      count,
      rules,
      included,
      forced: [...new Set([...spared, ...added.filter((path) => sorter.forced.has(path))])],
      nested: [...sorter.nested],
      unsettled: [...stillYoung, ...young.map(([path, stats]): [string, string] => [path, stampOf(stats)])],
    }
    await writeWhole(this.#objectStore.folder, 'state.json', JSON.stringify(next))

    const forced: string[] = []
    for (const path of next.forced) if (!(await sorter.isTracked(path))) forced.push(path)
    const { hidden, ignored, oversized } = sorter
    return {
      tree,
      name: await withLarge(
        this.#objectStore,
        tree,
        [...oversized].filter(([path]) => !isLive(path)),
      ),
      hidden: [...hidden],
      ignored,
      oversized: [...oversized.keys()],
      included,
      forced,
      repositories: next.nested,
    }
  }

  /** Makes the next scan read every file. */
  forget(): Promise<void> {
    return rm(this.#objectStore.file('index'), { force: true })
  }

  async #load(): Promise<State> {
    // Nobody else is at work here, so this was left by a process that was killed.
    await rm(this.#objectStore.file('index.lock'), { force: true })
    const state = await readState(this.#objectStore)
    if (state.index === stampAt(this.#objectStore.file('index'))) return state
    await this.forget()
    return { ...EMPTY, included: state.included }
  }

  /**
   * Looks at the paths in the index that changed. `removed` must leave the index even if they are captured again, and
   * `uncovered` is what lies in folders that took a file's place.
   */
  async #findChanged(state: State, sorter: PathSorter) {
    const [output, missed] = await Promise.all([
      this.#git(['diff-files', '--raw', '-z']),
      inBatches(state.unsettled, async ([path, stamp]) => {
        const stats = await lstat(join(this.#root, path)).catch(() => null)
        return stats && stampOf(stats) !== stamp ? [path] : []
      }),
    ])
    const changed = new Set([...rawChanges(output).map(({ path }) => path), ...missed.flat()])
    const reachable = new Map<string, Promise<boolean>>()
    const uncovered = await inBatches([...changed], async (path) => {
      // What lies behind a link that took a folder's place is not the folder's.
      const folder = join(this.#root, posix.dirname(path))
      if (!reachable.has(folder)) reachable.set(folder, isRealFolder(folder))
      return (await reachable.get(folder)) ? sorter.examine(path) : []
    })
    return { changed, removed: missed.flat(), uncovered: uncovered.flat() }
  }

  async #findNew(state: State, sorter: PathSorter): Promise<void> {
    const listing = this.#git(['ls-files', '-z', '--others', '--directory'])
    const [output] = await Promise.all([listing, this.#rules.refresh()])
    const paths = fields(output).map((path) => path.replace(/\/$/, ''))
    // Every file in the index could be gone, so the exact count comes later.
    await sorter.explore(paths, limits.snapshotFiles + state.count)
  }

  /** Takes out of the sorter the files in the index that are ignored now, unless something forces them in. */
  async #evict(
    indexed: string[],
    rulesChanged: boolean,
    sorter: PathSorter,
  ): Promise<{ evicted: string[]; spared: string[] }> {
    const evicted: string[] = []
    const spared: string[] = []
    for (const path of rulesChanged ? await this.#rules.ignoredAmong(indexed) : indexed) {
      if (await sorter.isForced(path)) spared.push(path)
      else evicted.push(path)
    }
    for (const path of evicted) {
      sorter.files.delete(path)
      sorter.hidden.add(path)
      sorter.ignored.add(path)
    }
    return { evicted, spared }
  }

  async #update(state: State, removed: string[], added: string[]): Promise<string> {
    if (state.tree && removed.length + added.length === 0) return state.tree
    // Each process reads and writes the whole index, so a few removals go with the additions.
    const few = removed.join('./ ').length < ARGUMENT_CHARS
    if (!few) await this.#git(['update-index', '--force-remove', '-z', '--stdin'], terminated(removed))
    const removal = few ? ['--force-remove', ...removed.map((path) => `./${path}`), '--no-force-remove'] : []
    await this.#git(['update-index', ...removal, '--add', '--replace', '-z', '--stdin'], terminated(added))
    return lineOf(await this.#git(['write-tree']))
  }

  #git(args: string[], input?: string): Promise<Buffer> {
    const git = isolatedGit(this.#root, { GIT_DIR: this.#objectStore.folder, GIT_WORK_TREE: this.#root })
    return git([...AS_ON_DISK, ...args], { input })
  }
}

const isRealFolder = async (folder: string): Promise<boolean> => (await realpath(folder).catch(() => folder)) === folder
