import { lstat, mkdir, readFile, readlink } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../../shared/errors.ts'
import { listOf } from '../../../shared/wording.ts'
import { withPinnedPath } from '../../access/real-path.ts'
import { BlobBatch } from '../changes/blobs.ts'
import { fields, fileModes, noMode, submoduleMode, terminated, type RawChange } from '../git-formats.ts'
import { foldersAbove, inBatches } from '../snapshots/disk.ts'
import { type Found, Present } from '../snapshots/present.ts'
import type { Shadow } from '../snapshots/shadow.ts'
import type { Edit, FileState } from '../snapshots/states.ts'
import { type Bench, type Desk, lineOf } from './bench.ts'
import { changesBetween, treeOf } from './commits.ts'
import { deskLike, filesAtHome, type IndexEntry, setEntries } from './files.ts'
import { mergeTrees } from './three-way.ts'

/** What a landing does to the user's checkout. */
export interface Delivery {
  /** Holds the files to write. */
  tree: string
  files: (RawChange & { found: Found })[]
  /** The user's index as it will be. */
  index: Desk | null
  submodules: string[]
}

const isFile = (mode = ''): boolean => mode in fileModes
const side = ({ path, modes, blobs }: RawChange, at: number): IndexEntry => ({ path, mode: modes[at], blob: blobs[at] })

/** For changes that stay uncommitted. Each file that they touch must be as in `from`. */
export async function planApply(bench: Bench, from: string, to: string): Promise<Delivery> {
  const changes = await changesBetween(bench, from, to)
  const submodules = changes.filter(({ modes }) => modes.includes(submoduleMode)).map(({ path }) => path)
  if (submodules.length > 0) {
    throw new Refusal(`A change to the submodule ${listOf(submodules)} cannot be applied as files. Squash it instead.`)
  }
  return { tree: to, files: await checked(bench, changes), index: null, submodules }
}

/** For a branch that moves from the commit `from` to the tree `to` under the user's staged and unstaged work. */
export async function planFollow(bench: Bench, from: string, to: string): Promise<Delivery> {
  const { top, gitFolder } = bench.repository
  const [base, files, index] = await Promise.all([
    treeOf(bench, from),
    filesAtHome(bench),
    deskLike(bench, top, gitFolder),
  ])
  if (files.unmerged) throw new Refusal(`${top} has unresolved conflicts. Resolve them with git first.`)
  async function keeping(home: string): Promise<string> {
    const { tree, conflicts } = await mergeTrees(bench, files.desk, { base, thread: to, home })
    if (conflicts.length === 0) return tree
    throw new Refusal(
      `Your uncommitted work in ${listOf(conflicts)} conflicts with the thread's. Commit it first, or apply instead.`,
    )
  }
  const tree = await keeping(files.tree)
  const staged = lineOf(await index.git(['write-tree']))
  const restaged = await changesBetween(bench, staged, staged === files.tree ? tree : await keeping(staged))
  // Removals first, since a file may take a folder's place.
  const entries = restaged.map((change) => side(change, 1))
  await setEntries(index, [
    ...entries.filter(({ mode }) => mode === noMode),
    ...entries.filter(({ mode }) => mode !== noMode),
  ])
  const changes = await changesBetween(bench, files.tree, tree)
  const ofFiles = changes.filter(({ modes }) => modes.some(isFile))
  const submodules = changes.filter(({ modes }) => modes[1] === submoduleMode).map(({ path }) => path)
  return { tree, files: await checked(bench, ofFiles), index, submodules }
}

/** Git takes a submodule without a folder for deleted. The work has landed by now, so a failure is no refusal. */
export async function makeSubmoduleFolders(top: string, { submodules }: Delivery): Promise<void> {
  for (const folder of submodules.flatMap((path) => foldersAbove(`${path}/`))) {
    await withPinnedPath(join(top, folder), (pinned) => mkdir(pinned)).catch(() => {})
  }
}

/** Looks at the disk itself: the index can hide an edit, and no tree knows of ignored files. */
async function checked(bench: Bench, changes: RawChange[]): Promise<Delivery['files']> {
  const { top } = bench.repository
  const present = new Present(top)
  const files = await inBatches(changes, async (change) => ({ ...change, found: await present.at(change.path) }))
  const desk = bench.desk(top)
  await setEntries(
    desk,
    changes.filter(({ modes }) => isFile(modes[0])).map((change) => side(change, 0)),
  )
  const differing = new Set(fields(await desk.git(['ls-files', '-z', '--modified'])))
  const pathsWhere = (written: boolean) =>
    new Set(changes.filter(({ modes }) => isFile(modes[1]) === written).map(({ path }) => path))
  const [deleted, written] = [pathsWhere(false), pathsWhere(true)]

  for (const { path, modes, found } of files) {
    if (found.kind === 'unusable') throw new Refusal(`Warrant cannot replace ${path}. ${found.why}`)
    if (found.kind === 'file' && !isFile(modes[0])) {
      throw new Refusal(`An untracked or ignored ${path} of yours is in the way. Move it first.`)
    }
    if (differing.has(path) || (isFile(modes[0]) && found.kind !== 'file')) {
      throw new Refusal(
        `Your ${path} is not what the work was merged with. It changed meanwhile, or git overlooks it or passes it through a filter.`,
      )
    }
    const obstacle = await present.obstacle(path, found, deleted, written)
    if (obstacle) throw new Refusal(`Warrant cannot write ${path}. ${obstacle}`)
  }
  return files
}

/** Has git check the files out in a private folder, which gives them their line endings, and puts them in the shadow. */
export async function editsFor(bench: Bench, { tree, files }: Delivery, shadow: Shadow): Promise<Edit[]> {
  const folder = bench.scratch()
  await mkdir(folder)
  const desk = bench.desk(folder)
  await desk.git(['read-tree', tree])
  const written = files.filter(({ modes }) => isFile(modes[1])).map(({ path }) => path)
  await desk.git(['checkout-index', '-z', '--stdin'], terminated(written))

  const batch = new BlobBatch()
  async function stateOf({ path, modes, found }: Delivery['files'][number]): Promise<FileState> {
    const mode = fileModes[modes[1] ?? '']
    if (!mode) return 'absent'
    const file = join(folder, path)
    if ((await lstat(file)).isSymbolicLink()) return { mode, blob: batch.add(await readlink(file, 'buffer')) }
    // Where git is told to overlook modes, the one on disk stays.
    const kept = found.kind === 'file' && modes[0] === modes[1] ? found.state.mode : mode
    return { mode: kept === 'link' ? 'file' : kept, blob: batch.add(await readFile(file)) }
  }
  const edits = await inBatches(files, async (file) => {
    if (file.found.kind === 'file') batch.add(file.found.bytes)
    return { path: file.path, before: file.found.state, after: await stateOf(file) }
  })
  await batch.write(shadow)
  return edits
}
