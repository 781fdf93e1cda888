import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Refusal } from '../../shared/errors.ts'
import { branchRef, fields, lineOf, splitRecord, submoduleMode } from '../git/formats.ts'
import { datelessCommit, writeObject } from '../git/objects.ts'
import { changesBetween } from './commits.ts'
import { type IndexEntry, indexWith, setEntries, treeIn } from './files.ts'
import type { WorktreeGit } from './worktree-git.ts'

/** What conflict markers call the two sides. */
const sides = { thread: 'warrant-thread', other: 'warrant-home' }
const marker = `^(<{7,} ${sides.thread}|>{7,} ${sides.other})`
const conflictEnding = '.warrant-conflict'
const copyEnding = `.${sides.other}`
const besideEnding = /\.warrant-(conflict|home)$/

export interface Merged {
  /** With markers in the text files that conflict. */
  tree: string
  conflicts: string[]
  /** The versions of those files: 2 is the thread's, 3 is the other side's. */
  versions: (IndexEntry & { stage: string | undefined })[]
}

type Trees = Record<'base' | 'thread' | 'other', string>

/** `temporaryIndex` has the attributes that say which files are text. */
export async function mergeTrees(
  git: WorktreeGit,
  trees: Trees,
  temporaryIndex = git.temporaryIndex(),
): Promise<Merged> {
  const taking = (tree: string): Merged => ({ tree, conflicts: [], versions: [] })
  if (trees.thread === trees.other || trees.base === trees.other) return taking(trees.thread)
  if (trees.base === trees.thread) return taking(trees.other)
  // Before git 2.40 the ancestor cannot be named, so the trees get a history of their own.
  const { folder, objectFormat } = git.scratch
  const commit = (side: keyof Trees, parent: string | null) =>
    writeObject(folder, datelessCommit(trees[side], parent, side), 'commit', objectFormat)
  const root = await commit('base', null)
  await mkdir(join(folder, 'refs', 'heads'), { recursive: true })
  for (const side of ['thread', 'other'] as const)
    await writeFile(join(folder, branchRef(sides[side])), await commit(side, root))
  const asked = ['merge-tree', '--write-tree', '-z', '--no-messages', sides.thread, sides.other]
  const [tree, ...records] = fields(await temporaryIndex.git(asked, { mayFindNothing: true }))
  if (!tree) throw new Refusal('git could not merge the files. It must be version 2.38 or later.')
  const versions = records
    .filter(Boolean)
    .map(splitRecord)
    .map(({ path, words: [mode, blob, stage] }) => ({ mode, blob, stage, path }))
  return { tree, conflicts: [...new Set(versions.map(({ path }) => path))], versions }
}

async function markedIn(git: WorktreeGit, base: string, tree: string): Promise<string[]> {
  if (base === tree) return []
  const asked = ['-r', '-z', '--name-only', '--no-renames', '--text', '--no-textconv', '--diff-filter=d']
  const touched = fields(await git.once(git.objects, ['diff-tree', ...asked, `-G${marker}`, base, tree]))
  if (touched.length === 0) return []
  // That also found the files from which markers were removed.
  const holding = await git.objects(['grep', '-l', '-z', '-a', '-E', '-e', marker, tree], { mayFindNothing: true })
  const marked = new Set(fields(holding).map((found) => found.slice(tree.length + 1)))
  return touched.filter((path) => marked.has(path))
}

/** The files whose conflicts, left by a catch-up, are still there. */
export async function unresolvedIn(git: WorktreeGit, base: string, tree: string): Promise<string[]> {
  const [marked, changes] = await Promise.all([markedIn(git, base, tree), changesBetween(git, base, tree)])
  const beside = changes.filter(({ path, status }) => status === 'A' && besideEnding.test(path)).map(({ path }) => path)
  return [...new Set([...marked, ...beside].map((path) => path.replace(besideEnding, '')))].sort()
}

/** A conflict that cannot be marked inside its file gets a file beside it that explains it, and the other version if that would be lost. */
export async function withConflictFiles(git: WorktreeGit, merged: Merged, other: string): Promise<string> {
  const marked = new Set(await markedIn(git, other, merged.tree))
  const temporaryIndex = await indexWith(git, merged.tree)
  const present = new Set(fields(await temporaryIndex.git(['ls-files', '-z'])))
  const added: IndexEntry[] = []
  for (const [path, versions] of Map.groupBy(merged.versions, (version) => version.path)) {
    if (marked.has(path) || !present.has(path)) continue
    const [ours, theirs] = ['2', '3'].map((wanted) => versions.find(({ stage }) => stage === wanted))
    const copy = ours && theirs && theirs.mode !== submoduleMode ? { ...theirs, path: path + copyEnding } : null
    const missing = 'has no such file here: it was deleted, moved, or is something else now.'
    const explanation = [
      `<<<<<<< ${sides.thread}`,
      ours ? `The thread's version is ${path}.` : `The thread ${missing}`,
      '=======',
      theirs ? `The other version is ${copy?.path ?? (ours ? theirs.blob : path)}.` : `The other side ${missing}`,
      `>>>>>>> ${sides.other}`,
      `Make ${path} what it should be, or delete it. Then delete this note${copy ? ` and ${copy.path}` : ''}.\n`,
    ]
    const blob = lineOf(await git.objects(['hash-object', '-w', '--stdin'], { input: explanation.join('\n') }))
    added.push({ mode: '100644', blob, path: path + conflictEnding }, ...(copy ? [copy] : []))
  }
  await setEntries(temporaryIndex, added)
  return treeIn(temporaryIndex)
}
