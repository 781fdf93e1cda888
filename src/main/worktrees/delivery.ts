import { lstat, mkdir, readFile, readlink } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { listOf } from '../../shared/wording.ts'
import { fatesOf, type Found, Present } from '../changes/snapshots/present.ts'
import { writeReversal } from '../changes/snapshots/restore.ts'
import { BlobBatch, type SnapshotRepository } from '../changes/snapshots/snapshot-repository.ts'
import type { Edit, FileState } from '../changes/snapshots/states.ts'
import { fields, fileModes, type RawChange, submoduleMode, terminated } from '../git/formats.ts'
import { foldersAbove, inBatches } from '../system/disk.ts'
import { changesBetween, pathsOf, treeOf } from './commits.ts'
import { checkoutFiles, copyOfIndex, indexWith, setEntries, sideOf, treeIn } from './files.ts'
import type { Writer } from './outcome.ts'
import { mergeTrees } from './three-way.ts'
import type { TemporaryIndex, WorktreeGit } from './worktree-git.ts'

/** What is to be written to a checkout. */
export interface Delivery {
  /** Holds the files to write. */
  tree: string
  files: (RawChange & { found: Found })[]
  submodules: string[]
}

export interface CheckoutDelivery extends Delivery {
  /** The user's index as it will be. */
  index: TemporaryIndex | null
}

const isFile = (mode = ''): boolean => mode in fileModes

/** For changes that stay uncommitted. Each file that they touch must be as in `from`. */
export async function planApply(git: WorktreeGit, from: string, to: string): Promise<CheckoutDelivery> {
  const changes = await changesBetween(git, from, to)
  const submodules = changes.filter(({ modes }) => modes.includes(submoduleMode)).map(({ path }) => path)
  if (submodules.length > 0) {
    throw new Refusal(`A change to the submodule ${listOf(submodules)} cannot be applied as files. Squash it instead.`)
  }
  return { ...(await deliveryOf(git, git.repository.top, to, changes)), index: null }
}

/** For a branch that moves from the commit `from` to the tree `to` under the user's staged and unstaged work. */
export async function planFollow(git: WorktreeGit, from: string, to: string): Promise<CheckoutDelivery> {
  const { top, gitFolder } = git.repository
  const [base, files, index] = await Promise.all([
    treeOf(git, from),
    checkoutFiles(git),
    copyOfIndex(git, top, gitFolder),
  ])
  if (files.unmerged) throw new Refusal(`${top} has unresolved conflicts. Resolve them with git first.`)
  async function keeping(other: string): Promise<string> {
    const { tree, conflicts } = await mergeTrees(git, { base, thread: to, other }, files.temporaryIndex)
    if (conflicts.length === 0) return tree
    throw new Refusal(
      `Your uncommitted work in ${listOf(conflicts)} conflicts with the thread's. Commit it first, or apply instead.`,
    )
  }
  const tree = await keeping(files.tree)
  const staged = await treeIn(index)
  const restaged = await changesBetween(git, staged, staged === files.tree ? tree : await keeping(staged))
  await setEntries(index, sideOf(restaged, 'after'))
  const changes = await changesBetween(git, files.tree, tree)
  return { ...(await deliveryOf(git, top, tree, changes)), index }
}

/** Steps for `journal.whole`. */
export async function deliver(git: WorktreeGit, top: string, delivery: Delivery, writer: Writer): Promise<void> {
  const { journal, snapshotRepositories } = writer
  const snapshots = snapshotRepositories.of(top)
  if (delivery.files.length > 0)
    await writeReversal([{ snapshots, edits: await editsFor(git, delivery, snapshots) }], -1, journal)
  // Git takes a submodule without a folder for deleted.
  for (const folder of delivery.submodules.flatMap((path) => foldersAbove(`${path}/`)))
    await journal.makeFolder(join(top, folder), null)
}

/** Looks at the disk itself: the index can hide an edit, and no tree knows of ignored files. */
export async function deliveryOf(git: WorktreeGit, top: string, tree: string, all: RawChange[]): Promise<Delivery> {
  const changes = all.filter(({ modes }) => modes.some(isFile))
  const whose = top === git.own.top ? 'The worktree’s' : 'Your'
  const present = new Present(top)
  const files = await inBatches(changes, async (change) => ({ ...change, found: await present.at(change.path) }))
  const temporaryIndex = git.temporaryIndex(top)
  const expected = sideOf(changes, 'before').filter(({ mode }) => isFile(mode))
  await setEntries(temporaryIndex, expected)
  const differing = new Set(
    expected.length > 0 ? fields(await temporaryIndex.git(['ls-files', '-z', '--modified'])) : [],
  )
  const fates = fatesOf(changes, ({ modes }) => !isFile(modes[1]))

  for (const { path, modes, found } of files) {
    if (found.kind === 'unusable') throw new Refusal(`Warrant cannot replace ${path}. ${found.why}`)
    if (found.kind === 'file' && !isFile(modes[0])) {
      throw new Refusal(`${whose} untracked or ignored ${path} is in the way. Move it first.`)
    }
    if (differing.has(path) || (isFile(modes[0]) && found.kind !== 'file')) {
      throw new Refusal(
        `${whose} ${path} is not what the work was merged with. It changed meanwhile, or git overlooks it or passes it through a filter.`,
      )
    }
    const obstacle = await present.obstacle(path, found, fates)
    if (obstacle) throw new Refusal(`Warrant cannot write ${path}. ${obstacle}`)
  }
  return { tree, files, submodules: pathsOf(all.filter(({ modes }) => modes[1] === submoduleMode)) }
}

/** Has git check the files out in a private folder, which gives them their line endings, and puts them in the snapshot repository. */
async function editsFor(git: WorktreeGit, { tree, files }: Delivery, snapshots: SnapshotRepository): Promise<Edit[]> {
  const folder = git.scratch.freePath()
  await mkdir(folder)
  const temporaryIndex = await indexWith(git, tree, folder)
  const written = files.filter(({ modes }) => isFile(modes[1])).map(({ path }) => path)
  await temporaryIndex.git(['checkout-index', '-z', '--stdin'], { input: terminated(written) })

  const batch = new BlobBatch()
  async function stateOf({ path, modes, found }: Delivery['files'][number]): Promise<FileState> {
    const mode = fileModes[modes[1] ?? '']
    if (!mode) return 'absent'
    const file = join(folder, path)
    const stats = await lstat(file)
    if (stats.isSymbolicLink()) return { mode, blob: batch.add(await readlink(file, 'buffer')) }
    // Where git is told to overlook modes, the one on disk stays.
    const kept = found.kind === 'file' && modes[0] === modes[1] ? found.state.mode : mode
    const blob =
      stats.size > limits.snapshotFile ? await snapshots.storeFile(file, null) : batch.add(await readFile(file))
    return { mode: kept === 'link' ? 'file' : kept, blob }
  }
  const edits = await inBatches(files, async (file) => ({
    path: file.path,
    before: file.found.state,
    after: await stateOf(file),
  }))
  await batch.write(snapshots)
  return edits
}
