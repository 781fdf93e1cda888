import type { ChangeOf, Head } from '../../../shared/repositories.ts'
import { type Call, type Git, linesOf } from './scratch.ts'

// Paths are held as latin1, which carries any bytes to git and back.
export const bytesOf = (text: string): Buffer => Buffer.from(text, 'latin1')
export const shown = (text: string): string => bytesOf(text).toString()

export type StashEntry = Pick<ChangeOf<'stash-dropped'>, 'commit' | 'message' | 'time'>

export interface Index {
  /** By path, a line `MODE ID STAGE` for each stage. */
  entries: Map<string, string>
  /** The paths that a sparse checkout leaves out. */
  sparse: Set<string>
}

export const STASH = 'refs/stash'

/** Without the symbolic ones, which hold nothing. */
export async function readRefs(git: Git): Promise<Map<string, string>> {
  const lines = linesOf(await git(['for-each-ref', '--format=%(objectname) %(refname) %(symref)']))
  const refs = lines.map((line) => line.split(' ')).filter(([, , target]) => !target)
  return new Map(refs.map(([id = '', name = '']) => [name, id]))
}

export async function readHead(git: Git, entry: string, refs: Map<string, string>): Promise<Head> {
  const [ref] = linesOf(await git(['symbolic-ref', '-q', 'HEAD'], { entry, mayFindNothing: true }))
  if (ref) return { ref, commit: refs.get(ref) ?? null }
  return { ref: null, commit: linesOf(await git(['rev-parse', '--verify', 'HEAD'], { entry })).join() }
}

/** The oldest first. */
export async function readStash(git: Git, refs: Map<string, string>): Promise<StashEntry[]> {
  if (!refs.has(STASH)) return []
  const output = await git(['log', '--no-show-signature', '--walk-reflogs', '--format=%H %ct %gs', STASH, '--'])
  return linesOf(output)
    .toReversed()
    .map((line) => {
      const [commit = '', time, ...words] = line.split(' ')
      return { commit, time: Number(time), message: words.join(' ') }
    })
}

const recordsOf = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1)

export const listIndex = (git: Git, call: Call): Promise<Buffer> => git(['ls-files', '--stage', '-t', '-z'], call)

export async function readIndex(git: Git, call: Call): Promise<Index> {
  const index: Index = { entries: new Map(), sparse: new Set() }
  for (const record of recordsOf(await listIndex(git, call))) {
    const tab = record.indexOf('\t')
    const [line, path] = [record.slice(2, tab), record.slice(tab + 1)]
    const earlier = index.entries.get(path)
    index.entries.set(path, earlier ? `${earlier}\n${line}` : line)
    if (record.startsWith('S')) index.sparse.add(path)
  }
  return index
}

/** The paths where the index differs from the commit. */
export async function readStaged(git: Git, entry: string, commit: string): Promise<string[]> {
  return recordsOf(
    await git(['diff-index', '--cached', '--name-only', '--ignore-submodules=none', '-z', commit], { entry }),
  )
}

/** A commit's files, as an index would list them. */
export async function readTree(git: Git, commit: string | null): Promise<Map<string, string>> {
  const records = commit ? recordsOf(await git(['ls-tree', '-r', '-z', '--full-tree', commit])) : []
  return new Map(
    records.map((record) => {
      const tab = record.indexOf('\t')
      const [mode, , id] = record.slice(0, tab).split(' ')
      return [record.slice(tab + 1), `${mode} ${id} 0`]
    }),
  )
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

export async function readContents(git: Git, entries: string[]): Promise<Contents> {
  const refs = await readRefs(git)
  const contents: Contents = { refs, stash: await readStash(git, refs), checkouts: new Map() }
  refs.delete(STASH)
  for (const entry of entries) {
    const head = await readHead(git, entry, refs)
    const index = await readIndex(git, { entry })
    const staged = new Set(head.commit ? await readStaged(git, entry, head.commit) : index.entries.keys())
    contents.checkouts.set(entry, { ...index, head, staged })
  }
  return contents
}
