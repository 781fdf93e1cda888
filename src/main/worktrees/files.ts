import { randomUUID } from 'node:crypto'
import { constants } from 'node:fs'
import { type FileHandle, lstat, readdir, readFile, stat, utimes, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { readUpTo, renameReal, withRealFile } from '../access/real-path.ts'
import { noMode, type RawChange, submoduleMode, terminated } from '../git/formats.ts'
import { inBatches, nullIfMissing } from '../changes/snapshots/disk.ts'
import { unchangedLfsFiles } from './filters.ts'
import { type Desk, lineOf, type ScratchGit } from './scratch-git.ts'

const largestIndex = 1024 * 1024 * 1024

/** A checkout's files as a commit would hold them: untracked ones included, ignored ones not. */
export interface Files {
  /** Its index holds `tree`. */
  desk: Desk
  tree: string
  /** Untracked repositories inside it, which no commit can hold. */
  nested: string[]
  /** The checkout's own index has conflicts. */
  unmerged: boolean
}

// One character for each byte, so that a name that is not UTF-8 goes back to git as it came.
const namesIn = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1)
const bytesOf = (name: string): Buffer => Buffer.from(name, 'latin1')

async function update({ git }: Desk, options: string[], names: string[]): Promise<void> {
  if (names.length > 0) await git(['update-index', ...options, '-z', '--stdin'], bytesOf(terminated(names)))
}

/** Git trusts an entry's file times only if they are older than the index, so a copy must not look newer. */
const timeOf = ({ mtimeMs }: { mtimeMs: number }): number => Math.floor(mtimeMs) / 1000

async function copyOut(from: string, to: string): Promise<void> {
  await withRealFile(from, constants.O_RDONLY, async (file) => {
    const time = timeOf(await file.stat())
    const bytes = await readUpTo(file, largestIndex)
    if (!bytes) throw new Refusal(`${from} is too large for an index.`)
    await writeFile(to, bytes)
    await utimes(to, time, time)
  }).catch(nullIfMissing)
}

/** A desk with a copy of the index in `gitFolder`. */
export async function deskLike(git: ScratchGit, top: string, gitFolder: string): Promise<Desk> {
  const desk = git.desk(top)
  const shared = (await readdir(gitFolder)).filter((name) => name.startsWith('sharedindex.'))
  for (const name of shared) await copyOut(join(gitFolder, name), join(git.folder, name))
  await copyOut(join(gitFolder, 'index'), desk.index)
  return desk
}

/** `git add` is not used: it runs git inside each submodule, under that one's config. */
async function capture(desk: Desk): Promise<Files> {
  const [differing, others] = await Promise.all([
    desk.git(['diff-files', '--raw', '-z', '--no-renames', '--ignore-submodules=all']).then(namesIn),
    desk.git(['ls-files', '-z', '--others', '--exclude-standard']).then(namesIn),
  ])
  const changes = differing.flatMap((head, at) => (at % 2 === 0 ? { head, name: differing[at + 1] ?? '' } : []))
  const isGone = ({ head }: { head: string }) => head.endsWith('D') || head.split(' ')[1] === submoduleMode
  const names = (gone: boolean) => changes.filter((change) => isGone(change) === gone).map(({ name }) => name)
  await update(desk, ['--force-remove'], names(true))
  const untracked = others.filter((name) => !name.endsWith('/'))
  const edited = changes.flatMap(({ head, name }): [string, string][] => {
    const [, blob] = /^:(?:100644 100644|100755 100755) (\w+) \w+ M$/.exec(head) ?? []
    return blob ? [[bytesOf(name).toString(), blob]] : []
  })
  const unchanged = await unchangedLfsFiles(desk, new Map(edited))
  const changed = names(false).filter((name) => !unchanged.has(bytesOf(name).toString()))
  await update(desk, ['--add', '--remove', '--replace'], [...changed, ...untracked])
  return {
    desk,
    tree: lineOf(await desk.git(['write-tree'])),
    nested: others.filter((name) => name.endsWith('/')).map((name) => bytesOf(name.slice(0, -1)).toString()),
    unmerged: changes.some(({ head }) => head.endsWith('U')),
  }
}

export async function filesAtHome(git: ScratchGit): Promise<Files> {
  return capture(await deskLike(git, git.repository.top, git.repository.gitFolder))
}

/** The agent's index only spares reading: it cannot hide an edit, and `head` stands in for a lost or broken one. */
export async function filesInWorktree(git: ScratchGit, top: string, entry: string, head: string): Promise<Files> {
  const copy = await deskLike(git, top, entry).catch(() => null)
  const records = (await copy?.git(['ls-files', '-v', '-z']).then(namesIn, () => null)) ?? []
  const desk = copy && records.length > 0 ? copy : git.desk(top)
  if (desk !== copy) await desk.git(['read-tree', head])
  const flagged = (tag: RegExp) => records.filter((record) => tag.test(record)).map((record) => record.slice(2))
  await update(desk, ['--no-assume-unchanged'], flagged(/^[hs]/))
  const skipped = await inBatches(flagged(/^s/i), async (name) =>
    (await lstat(Buffer.concat([Buffer.from(`${top}/`), bytesOf(name)])).catch(nullIfMissing)) ? [name] : [],
  )
  await update(desk, ['--no-skip-worktree'], skipped.flat())
  return capture(desk)
}

export interface IndexEntry {
  /** `noMode` removes the path. */
  mode: string | undefined
  blob: string | undefined
  path: string
}

/** The file before (0) or after (1) a change. */
export const sideOf = ({ path, modes, blobs }: RawChange, at: 0 | 1): IndexEntry => ({
  path,
  mode: modes[at],
  blob: blobs[at],
})

export async function setEntries({ git }: Desk, entries: IndexEntry[]): Promise<void> {
  // Removals first, since a file may take a folder's place.
  const ordered = entries.toSorted((a, b) => Number(b.mode === noMode) - Number(a.mode === noMode))
  const records = ordered.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}`)
  if (records.length > 0) await git(['update-index', '-z', '--index-info'], terminated(records))
}

export async function treeWith(git: ScratchGit, tree: string, entries: IndexEntry[]): Promise<string> {
  if (entries.length === 0) return tree
  const desk = git.desk(git.folder)
  await desk.git(['read-tree', tree])
  await setEntries(desk, entries)
  return lineOf(await desk.git(['write-tree']))
}

export async function writeIndex({ index }: Desk, file: FileHandle): Promise<void> {
  const time = timeOf(await stat(index))
  await file.writeFile(await readFile(index))
  await file.utimes(time, time)
}

export const createNew = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL

/** Takes no lock: one that a stopped command of the agent left behind must not keep its work from being saved. */
export async function installIndex(desk: Desk, entry: string): Promise<void> {
  const draft = join(entry, `index-${randomUUID()}`)
  await withRealFile(draft, createNew, (file) => writeIndex(desk, file))
  await renameReal(draft, join(entry, 'index'))
}
