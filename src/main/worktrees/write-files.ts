// Writing files into a worktree.
import { lstat, mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { noMode, type RawChange, submoduleMode, lineOf, bytesOf } from '../git/formats.ts'
import { inBatches } from '../system/disk.ts'
import { changesBetween, treeOf } from './commits.ts'
import { checked, deliver } from './delivery.ts'
import { indexOf, leftOutOf, setEntries, sideOf, treeIn, treeTaking, update } from './files.ts'
import { makeFolders } from './kept.ts'
import { refuseUnignored } from './obstacles.ts'
import type { ScratchGit } from './scratch-git.ts'
import { type State, stateFileOf } from './state.ts'
import { secure } from './sync.ts'
import type { LiveWork } from './work.ts'
import type { Writer } from './writer.ts'

/** Of these paths, those that a sparse checkout leaves out. Git tells that only by checking files out. */
export async function outsideCone(git: ScratchGit, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0 || !git.isSparse) return new Set()
  const folder = git.freePath()
  await mkdir(folder)
  const blob = lineOf(await git.standIn(['hash-object', '-w', '--stdin'], { input: '' }))
  const [names, temporaryIndex] = [git.temporaryIndex(folder), git.temporaryIndex(folder, true)]
  await setEntries(
    names,
    paths.map((path) => ({ mode: '100644', blob, path })),
  )
  await temporaryIndex.git(['read-tree', '--reset', '-u', await treeIn(names)])
  return new Set((await leftOutOf(temporaryIndex)).map((name) => bytesOf(name).toString()))
}

/** Turns the files into `tree`, and returns those that stay left out. That is never one of the `needed`. */
async function writeFiles(git: ScratchGit, work: LiveWork, tree: string, needed: RawChange[], writer: Writer) {
  const { top } = git.own
  const changes = await changesBetween(git, work.working.tree, tree)
  const outside = await outsideCone(
    git,
    changes.map(({ path }) => path),
  )
  const absent = await inBatches([...outside], async (path) =>
    (await lstat(join(top, path)).catch(() => null)) ? [] : path,
  )
  const [unwritten, wanted] = [new Set(absent.flat()), new Set(needed.map(({ path }) => path))]
  const leftOut = new Set([...unwritten].filter((path) => !wanted.has(path)))
  const written = changes
    .filter(({ path, modes }) => !leftOut.has(path) && modes.some((mode) => mode !== noMode && mode !== submoduleMode))
    .map((change): RawChange =>
      unwritten.has(change.path) ? { ...change, modes: change.modes.with(0, noMode) } : change,
    )
  const submodules = changes.filter(({ modes }) => modes[1] === submoduleMode).map(({ path }) => path)
  await deliver(git, top, { tree, files: await checked(git, top, written), submodules }, writer)
  return [...leftOut]
}

/** The file changes when the journal ends. A lock that a stopped command left must not hold the work up. */
async function replace({ journal }: Writer, file: string, content: Buffer | string, time = Date.now() / 1000) {
  await rm(`${file}.lock`, { force: true })
  const fill = await journal.lock(file)
  await fill(Buffer.from(content), time)
}

async function saveState(git: ScratchGit, work: LiveWork, next: State, writer: Writer): Promise<void> {
  const { state } = await secure(git, work.worktree.branch, next, [next.head, work.state.upstream])
  await replace(writer, stateFileOf(git.own.top), JSON.stringify({ ...state, head: next.head }))
}

/** Steps for `journal.whole` that give the worktree these files and this state, with its HEAD and index at `next.head`. */
export async function moveWorktree(git: ScratchGit, work: LiveWork, tree: string, next: State, writer: Writer) {
  const { gitFolder } = git.own
  const { temporaryIndex, tree: present } = work.working
  const uncommitted = await changesBetween(git, await treeOf(git, next.head), tree)
  const leftOut = await writeFiles(git, work, tree, uncommitted, writer)
  const staged = await changesBetween(git, present, await treeOf(git, next.head))
  await refuseUnignored(git, work, tree)
  await setEntries(
    temporaryIndex,
    staged.map((change) => sideOf(change, 1)),
  )
  const gone = new Set(staged.filter(({ status }) => status === 'D').map(({ path }) => path))
  const skipped = leftOut.filter((path) => !gone.has(path)).map((path) => Buffer.from(path).toString('latin1'))
  await update(temporaryIndex, ['--skip-worktree'], skipped)
  await replace(writer, join(gitFolder, 'index'), ...(await indexOf(temporaryIndex)))
  await makeFolders(gitFolder, work.headRef)
  await replace(writer, join(gitFolder, work.headRef), `${next.head}\n`)
  await saveState(git, work, { ...next, trial: null }, writer)
}

/** Steps for `journal.whole` that put `tree` in the place of the thread's files for a while. Null puts those back. */
export async function writeTrial(git: ScratchGit, work: LiveWork, tree: string | null, writer: Writer): Promise<void> {
  const leftOut = await writeFiles(git, work, tree ?? work.tree, [], writer)
  if (tree) await refuseUnignored(git, work, tree)
  const during = tree && (await treeTaking(git, tree, work.working.tree, leftOut))
  await saveState(git, work, { ...work.state, trial: during ? { before: work.tree, during } : null }, writer)
}
