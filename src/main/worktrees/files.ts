import { constants } from 'node:fs'
import { access, lstat, readdir, readFile, stat, utimes, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf, Refusal } from '../../shared/errors.ts'
import { noMode, type RawChange, submoduleMode, terminated, lineOf, bytesOf, rawFields } from '../git/formats.ts'
import { inBatches, nullIfMissing } from '../system/disk.ts'
import { readUpTo, withRealFile } from '../system/real-path.ts'
import { changesBetween } from './commits.ts'
import { unchangedLfsFiles } from './filters.ts'
import { type TemporaryIndex, type ScratchGit, textIn } from './scratch-git.ts'

const largestIndex = 1024 * 1024 * 1024

/** A checkout's files as a commit would hold them: untracked ones included, ignored ones not. */
export interface Files {
  /** Its index holds `tree`. */
  temporaryIndex: TemporaryIndex
  tree: string
  /** Untracked repositories inside it, which no commit can hold. */
  nested: string[]
  /** The checkout's own index has conflicts. */
  unmerged: boolean
  /** Changed or untracked files that the user may not read. `tree` lacks their changes. */
  unreadable: string[]
  /** The options by which `ls-files` knows what is ignored there. */
  excluding: string[]
}

export async function update({ git }: TemporaryIndex, options: string[], names: string[]): Promise<void> {
  if (names.length > 0) await git(['update-index', ...options, '-z', '--stdin'], { input: bytesOf(terminated(names)) })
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

/** A temporary index with a copy of the index in `gitFolder`. */
export async function copyOfIndex(git: ScratchGit, top: string, gitFolder: string): Promise<TemporaryIndex> {
  const temporaryIndex = git.temporaryIndex(top)
  const shared = (await readdir(gitFolder)).filter((name) => name.startsWith('sharedindex.'))
  for (const name of shared) await copyOut(join(gitFolder, name), join(git.folder, name))
  await copyOut(join(gitFolder, 'index'), temporaryIndex.index)
  return temporaryIndex
}

/** A partial clone lacks the contents of the files that it has not checked out. */
export const treeIn = async ({ git }: TemporaryIndex): Promise<string> =>
  lineOf(await git(['write-tree', '--missing-ok']))

const fileAt = (top: string, name: string): Buffer => Buffer.concat([Buffer.from(`${top}/`), bytesOf(name)])

/** Returns the files that it had to leave out. */
async function addReadable(temporaryIndex: TemporaryIndex, names: string[]): Promise<string[]> {
  const add = (wanted: string[]) => update(temporaryIndex, ['--add', '--remove', '--replace'], wanted)
  async function ifDenied(name: string): Promise<string[]> {
    const file = fileAt(temporaryIndex.top, name)
    try {
      if ((await lstat(file)).isFile()) await access(file, constants.R_OK)
      return []
    } catch (error) {
      return codeOf(error) === 'EACCES' ? [name] : []
    }
  }
  try {
    await add(names)
    return []
  } catch {
    const denied = new Set((await inBatches(names, ifDenied)).flat())
    await add(names.filter((name) => !denied.has(name)))
    return [...denied].map((name) => bytesOf(name).toString())
  }
}

/** `git add` is not used: it runs git inside each submodule, under that one's config. */
async function capture(temporaryIndex: TemporaryIndex, ...more: string[]): Promise<Files> {
  const excluding = [...more, '--exclude-standard']
  const [differing, others] = await Promise.all([
    temporaryIndex.git(['diff-files', '--raw', '-z', '--no-renames', '--ignore-submodules=all']).then(rawFields),
    temporaryIndex.git(['ls-files', '-z', '--others', ...excluding]).then(rawFields),
  ])
  const changes = differing.flatMap((head, at) => (at % 2 === 0 ? { head, name: differing[at + 1] ?? '' } : []))
  const isGone = ({ head }: { head: string }) => head.endsWith('D') || head.split(' ')[1] === submoduleMode
  const names = (gone: boolean) => changes.filter((change) => isGone(change) === gone).map(({ name }) => name)
  await update(temporaryIndex, ['--force-remove'], names(true))
  const untracked = others.filter((name) => !name.endsWith('/'))
  const edited = changes.flatMap(({ head, name }): [string, string][] => {
    const [, blob] = /^:(?:100644 100644|100755 100755) (\w+) \w+ M$/.exec(head) ?? []
    return blob ? [[bytesOf(name).toString(), blob]] : []
  })
  const unchanged = await unchangedLfsFiles(temporaryIndex, new Map(edited))
  const changed = names(false).filter((name) => !unchanged.has(bytesOf(name).toString()))
  const unreadable = await addReadable(temporaryIndex, [...changed, ...untracked])
  return {
    temporaryIndex,
    tree: await treeIn(temporaryIndex),
    unreadable,
    excluding,
    nested: others.filter((name) => name.endsWith('/')).map((name) => bytesOf(name.slice(0, -1)).toString()),
    unmerged: changes.some(({ head }) => head.endsWith('U')),
  }
}

export async function checkoutFiles(git: ScratchGit): Promise<Files> {
  return capture(await copyOfIndex(git, git.repository.top, git.repository.gitFolder))
}

/**
 * The agent's index only spares reading: it cannot hide an edit, and `head` stands in for a lost or broken one.
 * The files that Warrant has `written` there count even if they are untracked and ignored.
 */
export async function filesInWorktree(git: ScratchGit, head: string, written: IndexEntry[]): Promise<Files> {
  const { top, gitFolder } = git.own
  const copy = await copyOfIndex(git, top, gitFolder).catch(() => null)
  const records = (await copy?.git(['ls-files', '-v', '-z']).then(rawFields, () => null)) ?? []
  const temporaryIndex = copy && records.length > 0 ? copy : git.temporaryIndex(top)
  if (temporaryIndex !== copy) await temporaryIndex.git(['read-tree', head])
  const tracked = new Set(records.map((record) => bytesOf(record.slice(2)).toString()))
  await setEntries(
    temporaryIndex,
    written.filter(({ path }) => !tracked.has(path) && !path.includes('\uFFFD')),
  )
  const flagged = (tag: RegExp) => records.filter((record) => tag.test(record)).map((record) => record.slice(2))
  await update(temporaryIndex, ['--no-assume-unchanged'], flagged(/^[hs]/))
  const skipped = await inBatches(flagged(/^s/i), async (name) =>
    (await lstat(fileAt(top, name)).catch(nullIfMissing)) ? [name] : [],
  )
  await update(temporaryIndex, ['--no-skip-worktree'], skipped.flat())
  const excludes = git.freePath()
  await writeFile(excludes, await textIn(join(gitFolder, 'info', 'exclude')))
  return capture(temporaryIndex, `--exclude-from=${excludes}`)
}

/** The files that a sparse checkout leaves out, as `rawFields` gives them. */
export async function leftOutOf({ git }: TemporaryIndex): Promise<string[]> {
  const records = rawFields(await git(['ls-files', '-t', '-z']))
  return records.filter((record) => record.startsWith('S')).map((record) => record.slice(2))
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

export async function setEntries({ git }: TemporaryIndex, entries: IndexEntry[]): Promise<void> {
  // Removals first, since a file may take a folder's place.
  const ordered = entries.toSorted((a, b) => Number(b.mode === noMode) - Number(a.mode === noMode))
  const records = ordered.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}`)
  if (records.length > 0) await git(['update-index', '-z', '--index-info'], { input: terminated(records) })
}

export async function treeWith(git: ScratchGit, tree: string, entries: IndexEntry[]): Promise<string> {
  if (entries.length === 0) return tree
  const temporaryIndex = git.temporaryIndex(git.folder)
  await temporaryIndex.git(['read-tree', tree])
  await setEntries(temporaryIndex, entries)
  return treeIn(temporaryIndex)
}

/** `tree`, with these paths as they are in `other`. */
export async function treeTaking(git: ScratchGit, tree: string, other: string, paths: string[]): Promise<string> {
  const wanted = new Set(paths)
  const changes = wanted.size > 0 ? await changesBetween(git, tree, other) : []
  return treeWith(
    git,
    tree,
    changes.filter(({ path }) => wanted.has(path)).map((change) => sideOf(change, 1)),
  )
}

/** A temporary index's index with fresh file times, and the time that a copy of it must have. */
export async function indexOf(temporaryIndex: TemporaryIndex): Promise<[bytes: Buffer, time: number]> {
  await temporaryIndex.git(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh'], {
    mayFindNothing: true,
  })
  return [await readFile(temporaryIndex.index), timeOf(await stat(temporaryIndex.index))]
}

export const createNew = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL
