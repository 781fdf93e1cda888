// Writing files into a worktree.
import { lstat, mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { lineOf, noMode, type RawChange, shown, submoduleMode } from '../git/formats.ts'
import { inBatches } from '../system/disk.ts'
import { changesBetween, pathsOf, treeOf } from './commits.ts'
import { deliver, deliveryOf } from './delivery.ts'
import { indexOf, leftOutOf, setEntries, sideOf, treeIn, treeTaking, update } from './files.ts'
import { makeFolders } from './kept.ts'
import { refuseUnignored } from './obstacles.ts'
import type { Writer } from './outcome.ts'
import { type State, stateFileOf } from './state.ts'
import { secure } from './sync.ts'
import type { LiveWork } from './work.ts'
import type { WorktreeGit } from './worktree-git.ts'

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
