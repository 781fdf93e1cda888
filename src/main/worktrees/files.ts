import { createHash } from 'node:crypto'
import { constants } from 'node:fs'
import { access, lstat, readdir, readFile, stat, utimes, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { codeOf, Refusal } from '../../shared/errors.ts'
import { attributesOf } from '../git/conversion.ts'
import {
  bytesOf,
  lineOf,
  noMode,
  type RawChange,
  rawChanges,
  rawFields,
  shown,
  submoduleMode,
  terminated,
} from '../git/formats.ts'
import { readSmallBlobs } from '../git/objects.ts'
import { reading } from '../journal/contents.ts'
import { inBatches, nullIfMissing } from '../system/disk.ts'
import { readUpTo } from '../system/real-path.ts'
import { changesBetween, pathsOf } from './commits.ts'
import { textIn } from './kept.ts'
import type { TemporaryIndex, WorktreeGit } from './worktree-git.ts'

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
  await reading(from, async (file) => {
    const time = timeOf(await file.stat())
    const bytes = await readUpTo(file, largestIndex)
    if (!bytes) throw new Refusal(`${from} is too large for an index.`)
    await writeFile(to, bytes)
    await utimes(to, time, time)
  }).catch(nullIfMissing)
}

/** A temporary index with a copy of the index in `gitFolder`. */
export async function copyOfIndex(git: WorktreeGit, top: string, gitFolder: string): Promise<TemporaryIndex> {
  const temporaryIndex = git.temporaryIndex(top)
  const shared = (await readdir(gitFolder)).filter((name) => name.startsWith('sharedindex.'))
  for (const name of shared) await copyOut(join(gitFolder, name), join(git.scratch.folder, name))
  await copyOut(join(gitFolder, 'index'), temporaryIndex.index)
  return temporaryIndex
}

export async function indexWith(git: WorktreeGit, tree: string, top?: string): Promise<TemporaryIndex> {
  const temporaryIndex = git.temporaryIndex(top)
  await temporaryIndex.git(['read-tree', tree])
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
    return [...denied].map((name) => shown(name))
  }
}

/** `git add` is not used: it runs git inside each submodule, under that one's config. */
async function capture(temporaryIndex: TemporaryIndex, ...more: string[]): Promise<Files> {
  const excluding = [...more, '--exclude-standard']
  const compared = ['diff-files', '--raw', '-z', '--no-renames', '--ignore-submodules=all']
  const [differing, others] = await Promise.all([
    temporaryIndex.git(compared).then((output) => rawChanges(output, rawFields)),
    temporaryIndex.git(['ls-files', '-z', '--others', ...excluding]).then(rawFields),
  ])
  const { gone = [], present = [] } = Object.groupBy(differing, ({ status, modes }) =>
    status === 'D' || modes[1] === submoduleMode ? 'gone' : 'present',
  )
  await update(temporaryIndex, ['--force-remove'], pathsOf(gone))
  const untracked = others.filter((name) => !name.endsWith('/'))
  const unchanged = await unchangedLfsFiles(temporaryIndex, present)
  const changed = pathsOf(present).filter((name) => !unchanged.has(name))
  const unreadable = await addReadable(temporaryIndex, [...changed, ...untracked])
  return {
    temporaryIndex,
    tree: await treeIn(temporaryIndex),
    unreadable,
    excluding,
    nested: others.filter((name) => name.endsWith('/')).map((name) => shown(name.slice(0, -1))),
    unmerged: differing.some(({ status }) => status === 'U'),
  }
}

export async function checkoutFiles(git: WorktreeGit): Promise<Files> {
  return capture(await copyOfIndex(git, git.repository.top, git.repository.gitFolder))
}

/**
 * The agent's index only spares reading: it cannot hide an edit, and `head` stands in for a lost or broken one.
 * The files that Warrant has `written` there count even if they are untracked and ignored.
 */
export async function filesInWorktree(git: WorktreeGit, head: string, written: IndexEntry[]): Promise<Files> {
  const { top, gitFolder } = git.own
  const copy = await copyOfIndex(git, top, gitFolder).catch(() => null)
  const records = (await copy?.git(['ls-files', '-v', '-z']).then(rawFields, () => null)) ?? []
  const temporaryIndex = copy && records.length > 0 ? copy : await indexWith(git, head, top)
  const tracked = new Set(records.map((record) => shown(record.slice(2))))
  const untracked = written.filter(({ path }) => !tracked.has(path) && !path.includes('\uFFFD'))
  await setEntries(temporaryIndex, untracked)
  const flagged = (tag: RegExp) => records.filter((record) => tag.test(record)).map((record) => record.slice(2))
  await update(temporaryIndex, ['--no-assume-unchanged'], flagged(/^[hs]/))
  const skipped = await inBatches(flagged(/^s/i), async (name) =>
    (await lstat(fileAt(top, name)).catch(nullIfMissing)) ? [name] : [],
  )
  await update(temporaryIndex, ['--no-skip-worktree'], skipped.flat())
  const excludes = git.scratch.freePath()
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

/** The files as they are on one side of these changes. */
export function sideOf(changes: RawChange[], side: 'before' | 'after'): IndexEntry[] {
  const at = side === 'before' ? 0 : 1
  return changes.map(({ path, modes, blobs }) => ({ path, mode: modes[at], blob: blobs[at] }))
}

export async function setEntries({ git }: TemporaryIndex, entries: IndexEntry[]): Promise<void> {
  // Removals first, since a file may take a folder's place.
  const ordered = entries.toSorted((a, b) => Number(b.mode === noMode) - Number(a.mode === noMode))
  const records = ordered.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}`)
  if (records.length > 0) await git(['update-index', '-z', '--index-info'], { input: terminated(records) })
}

export async function treeWith(git: WorktreeGit, tree: string, entries: IndexEntry[]): Promise<string> {
  if (entries.length === 0) return tree
  const temporaryIndex = await indexWith(git, tree)
  await setEntries(temporaryIndex, entries)
  return treeIn(temporaryIndex)
}

/** `tree`, with these paths as they are in `other`. */
export async function treeTaking(git: WorktreeGit, tree: string, other: string, paths: string[]): Promise<string> {
  const wanted = new Set(paths)
  const changes = wanted.size > 0 ? await changesBetween(git, tree, other) : []
  const taken = sideOf(changes, 'after').filter(({ path }) => wanted.has(path))
  return treeWith(git, tree, taken)
}

/** A temporary index's content with fresh file times, and the time that a copy of it must have. */
export async function indexOf(temporaryIndex: TemporaryIndex): Promise<[bytes: Buffer, time: number]> {
  const refresh = ['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh']
  await temporaryIndex.git(refresh, { mayFindNothing: true })
  return [await readFile(temporaryIndex.index), timeOf(await stat(temporaryIndex.index))]
}

const largestPointer = 1023

/** The paths that git passes through a filter, with its name. */
export async function filtersOf({ git }: TemporaryIndex, paths: string[]): Promise<Map<string, string>> {
  const named = [...(await attributesOf(git, paths, ['filter']))].filter(([, name]) => !/^(unset|set)$/.test(name))
  return new Map(named.map(([key, name]) => [key.slice('filter '.length), name]))
}

/**
 * Without its filter, git takes a Git LFS file for changed once it is touched. These still are what their blobs point
 * to. Paths are as `rawFields` gives them.
 */
async function unchangedLfsFiles(temporaryIndex: TemporaryIndex, changes: RawChange[]): Promise<Set<string>> {
  const edited = changes.filter(
    ({ status, modes: [old, now] }) => status === 'M' && old === now && old?.startsWith('100'),
  )
  const filters = await filtersOf(temporaryIndex, pathsOf(edited).map(shown))
  const files = edited.filter(({ path }) => filters.get(shown(path)) === 'lfs')
  const wanted = files.flatMap(({ blobs }) => blobs[0] ?? [])
  const pointers = await readSmallBlobs(temporaryIndex.git, wanted, largestPointer, wanted.length * largestPointer)
  const unchanged = new Set<string>()
  for (const { path, blobs } of files) {
    const pointer = pointers.get(blobs[0] ?? '')?.toString() ?? ''
    const [, digest, size] = /^oid sha256:(\w{64})\nsize (\d+)$/m.exec(pointer) ?? []
    const isSame = await reading(join(temporaryIndex.top, shown(path)), async (file) => {
      if ((await file.stat()).size !== Number(size)) return false
      const hash = createHash('sha256')
      for await (const piece of file.createReadStream({ autoClose: false })) hash.update(piece)
      return hash.digest('hex') === digest
    }).catch(() => false)
    if (isSame) unchanged.add(path)
  }
  return unchanged
}
