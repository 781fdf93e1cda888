import { lstat, mkdir, readFile, readlink, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { limits } from '../../shared/limits.ts'
import { listOf } from '../../shared/wording.ts'
import { fatesOf, type Found, Present } from '../changes/snapshots/present.ts'
import { writeReversal } from '../changes/snapshots/restore.ts'
import { BlobBatch, type SnapshotRepository } from '../changes/snapshots/snapshot-repository.ts'
import type { Edit, FileState } from '../changes/snapshots/states.ts'
import { fields, fileModes, lineOf, noMode, type RawChange, shown, submoduleMode, terminated } from '../git/formats.ts'
import { foldersAbove, inBatches } from '../system/disk.ts'
import { changesBetween, pathsOf, treeOf } from './commits.ts'
import {
  checkoutFiles,
  copyOfIndex,
  indexOf,
  indexWith,
  leftOutOf,
  setEntries,
  sideOf,
  treeIn,
  treeTaking,
  update,
} from './files.ts'
import { makeFolders } from './kept.ts'
import { refuseUnignored } from './obstacles.ts'
import type { Writer } from './outcome.ts'
import { type State, stateFileOf } from './state.ts'
import { secure } from './sync.ts'
import { mergeTrees } from './three-way.ts'
import type { LiveWork } from './work.ts'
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
async function deliveryOf(git: WorktreeGit, top: string, tree: string, all: RawChange[]): Promise<Delivery> {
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

// Writing files into a worktree.

/** Of these paths, those that a sparse checkout leaves out. Git tells that only by checking files out. */
export async function outsideCone(git: WorktreeGit, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0 || git.rules.get('core.sparsecheckout') !== 'true') return new Set()
  const folder = git.scratch.freePath()
  await mkdir(folder)
  const blob = lineOf(await git.objects(['hash-object', '-w', '--stdin'], { input: '' }))
  const [names, temporaryIndex] = [git.temporaryIndex(folder), git.temporaryIndex(folder, true)]
  const entries = paths.map((path) => ({ mode: '100644', blob, path }))
  await setEntries(names, entries)
  await temporaryIndex.git(['read-tree', '--reset', '-u', await treeIn(names)])
  return new Set((await leftOutOf(temporaryIndex)).map(shown))
}

/** Turns the files into `tree`, and returns those that stay left out. That is never one of the `needed`. */
async function writeFiles(git: WorktreeGit, work: LiveWork, tree: string, needed: RawChange[], writer: Writer) {
  const { top } = git.own
  const changes = await changesBetween(git, work.working.tree, tree)
  const outside = await outsideCone(git, pathsOf(changes))
  const absent = await inBatches([...outside], async (path) =>
    (await lstat(join(top, path)).catch(() => null)) ? [] : path,
  )
  const [unwritten, wanted] = [new Set(absent.flat()), new Set(needed.map(({ path }) => path))]
  const leftOut = new Set([...unwritten].filter((path) => !wanted.has(path)))
  const written = changes
    .filter(({ path, modes }) => !leftOut.has(path) || modes[1] === submoduleMode)
    .map((change) => (unwritten.has(change.path) ? { ...change, modes: change.modes.with(0, noMode) } : change))
  await deliver(git, top, await deliveryOf(git, top, tree, written), writer)
  return [...leftOut]
}

/** The file changes when the journal ends. A lock that a stopped command left must not hold the work up. */
async function replace({ journal }: Writer, file: string, content: Buffer | string, time = Date.now() / 1000) {
  await rm(`${file}.lock`, { force: true })
  const fill = await journal.lock(file)
  await fill(Buffer.from(content), time)
}

async function saveState(git: WorktreeGit, work: LiveWork, next: State, writer: Writer): Promise<void> {
  const { state } = await secure(git, work.worktree.branch, next, [next.head, work.state.upstream])
  await replace(writer, stateFileOf(git.own.top), JSON.stringify({ ...state, head: next.head }))
}

/** Steps for `journal.whole` that give the worktree these files and this state, with its HEAD and index at `next.head`. */
export async function moveWorktree(git: WorktreeGit, work: LiveWork, tree: string, next: State, writer: Writer) {
  const { gitFolder } = git.own
  const { temporaryIndex, tree: present } = work.working
  const uncommitted = await changesBetween(git, await treeOf(git, next.head), tree)
  const leftOut = await writeFiles(git, work, tree, uncommitted, writer)
  const staged = await changesBetween(git, present, await treeOf(git, next.head))
  await refuseUnignored(git, work, tree)
  await setEntries(temporaryIndex, sideOf(staged, 'after'))
  const gone = new Set(staged.filter(({ status }) => status === 'D').map(({ path }) => path))
  const skipped = leftOut.filter((path) => !gone.has(path)).map((path) => Buffer.from(path).toString('latin1'))
  await update(temporaryIndex, ['--skip-worktree'], skipped)
  await replace(writer, join(gitFolder, 'index'), ...(await indexOf(temporaryIndex)))
  await makeFolders(gitFolder, work.headRef)
  await replace(writer, join(gitFolder, work.headRef), `${next.head}\n`)
  await saveState(git, work, { ...next, trial: null }, writer)
}

/** Steps for `journal.whole` that put `tree` in the place of the thread's files for a while. Null puts those back. */
export async function writeTrial(git: WorktreeGit, work: LiveWork, tree: string | null, writer: Writer): Promise<void> {
  const leftOut = await writeFiles(git, work, tree ?? work.tree, [], writer)
  if (tree) await refuseUnignored(git, work, tree)
  const during = tree && (await treeTaking(git, tree, work.working.tree, leftOut))
  await saveState(git, work, { ...work.state, trial: during ? { before: work.tree, during } : null }, writer)
}
