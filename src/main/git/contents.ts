import type { ChangeOf, Head } from '../../shared/repositories.ts'
import { linesOf, rawFields, splitRecord } from './formats.ts'
import type { CheckoutOptions, FolderGit } from './scratch-repository.ts'

export type StashEntry = Pick<ChangeOf<'stash-dropped'>, 'commit' | 'message' | 'time'>

export interface Index {
  /** By path, a line `MODE ID STAGE` for each stage. */
  entries: Map<string, string>
  /** The paths that a sparse checkout leaves out. */
  sparse: Set<string>
}

export const STASH = 'refs/stash'

/** Without the symbolic ones, which hold nothing. */
export async function readRefs(git: FolderGit): Promise<Map<string, string>> {
  const lines = linesOf(await git(['for-each-ref', '--format=%(objectname) %(refname) %(symref)']))
  const refs = lines.map((line) => line.split(' ')).filter(([, , target]) => !target)
  return new Map(refs.map(([id = '', name = '']) => [name, id]))
}

export async function readHead(git: FolderGit, entry: string, refs: Map<string, string>): Promise<Head> {
  const [ref] = linesOf(await git(['symbolic-ref', '-q', 'HEAD'], { entry, mayFindNothing: true }))
  if (ref) return { ref, commit: refs.get(ref) ?? null }
  return { ref: null, commit: linesOf(await git(['rev-parse', '--verify', 'HEAD'], { entry })).join() }
}

/** The oldest first. */
export async function readStash(git: FolderGit, refs: Map<string, string>): Promise<StashEntry[]> {
  if (!refs.has(STASH)) return []
  const output = await git(['log', '--no-show-signature', '--walk-reflogs', '--format=%H %ct %gs', STASH, '--'])
  return linesOf(output)
    .toReversed()
    .map((line) => {
      const [commit = '', time, ...words] = line.split(' ')
      return { commit, time: Number(time), message: words.join(' ') }
    })
}

export const listIndex = (git: FolderGit, call: CheckoutOptions): Promise<Buffer> =>
  git(['ls-files', '--stage', '-t', '-z'], call)

export async function readIndex(git: FolderGit, call: CheckoutOptions): Promise<Index> {
  const index: Index = { entries: new Map(), sparse: new Set() }
  for (const record of rawFields(await listIndex(git, call))) {
    const { words, path } = splitRecord(record)
    const line = words.slice(1).join(' ')
    const earlier = index.entries.get(path)
    index.entries.set(path, earlier ? `${earlier}\n${line}` : line)
    if (record.startsWith('S')) index.sparse.add(path)
  }
  return index
}

/** A commit's files, as an index would list them. */
export async function readTree(git: FolderGit, commit: string | null): Promise<Map<string, string>> {
  const records = commit ? rawFields(await git(['ls-tree', '-r', '-z', '--full-tree', commit])) : []
  return new Map(records.map(splitRecord).map(({ path, words: [mode, , id] }) => [path, `${mode} ${id} 0`]))
}

export interface CheckoutContents extends Index {
  head: Head
  staged: Set<string>
}

/** All of git's own state that a turn can lose. */
export interface Contents {
  refs: Map<string, string>
  stash: StashEntry[]
  checkouts: Map<string, CheckoutContents>
}

export async function readContents(git: FolderGit, entries: string[]): Promise<Contents> {
  const refs = await readRefs(git)
  const contents: Contents = { refs, stash: await readStash(git, refs), checkouts: new Map() }
  refs.delete(STASH)
  for (const entry of entries) {
    const head = await readHead(git, entry, refs)
    const index = await readIndex(git, { entry })
    const differing = ['diff-index', '--cached', '--name-only', '--ignore-submodules=none', '-z', head.commit ?? '']
    const staged = new Set(head.commit ? rawFields(await git(differing, { entry })) : index.entries.keys())
    contents.checkouts.set(entry, { ...index, head, staged })
  }
  return contents
}
