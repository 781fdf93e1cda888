import type { Outcome } from '../../../shared/repositories.ts'
import { readTree } from '../../git/contents.ts'
import { lineOf } from '../../git/formats.ts'
import { nameFor } from '../snapshots/object-store.ts'
import type { Draft } from './draft.ts'
import { ordersFor } from './index-draft.ts'
import type { IndexChange } from './kept.ts'
import { BUSY, type Direction, left, REVERSED } from './reverse-refs.ts'

type Entries = [path: string, lines: string][]

/** The same for the same content, so that a second try finds the first's. */
const asideFor = ({ paths }: IndexChange): string =>
  `refs/heads/staged-before-${nameFor(JSON.stringify(paths)).slice(0, 7)}`

/** Makes a commit of what was staged. Of a conflict's sides, the last stands for it. */
async function setAside(draft: Draft, change: IndexChange, entries: Entries): Promise<Outcome> {
  const { scratch } = draft
  const ref = asideFor(change)
  if (!draft.refs.has(ref)) {
    const env = { GIT_INDEX_FILE: scratch.freePath() }
    const parents = await scratch.existing(change.before ? [change.before] : [])
    await scratch.git(['read-tree', parents[0] ?? '--empty'], { env })
    const lastSide = (lines: string): string => lines.split('\n').at(-1)?.replace(/\d$/, '0') ?? ''
    const merged: Entries = entries.map(([path, lines]) => [path, lastSide(lines)])
    await scratch.git(['update-index', '-z', '--index-info'], { env, input: ordersFor(merged, scratch) })
    const tree = lineOf(await scratch.git(['write-tree', '--missing-ok'], { env }))
    const options = ['-m', 'What was staged before the turn', ...parents.flatMap((id) => ['-p', id])]
    draft.refs.set(ref, lineOf(await scratch.git(['commit-tree', ...options, tree])))
  }
  return { kind: 'aside', ref }
}

/** Brings back only what was staged, for a repository that another has taken the place of. */
export async function setStagedAside(draft: Draft, change: IndexChange): Promise<Outcome | null> {
  const index = await draft.index(change.entry)
  const lost = change.paths.filter(({ path, before }) => before.entry && index.entries.get(path) !== before.entry)
  const entries: Entries = lost.map(({ path, before }) => [path, before.entry])
  return lost.length > 0 ? setAside(draft, change, entries) : null
}

interface How {
  direction: Direction
  /** The commit that was checked out before the refs were reversed. */
  was: string | null
  /** Null when the change to what is staged was left out. */
  chosen: { certain: boolean } | null
}

/**
 * Where nothing is staged the index follows HEAD, as it does in a switch. What the turn staged or unstaged is reversed
 * where nobody has staged or committed that path since. Null if that leaves nothing to say.
 */
export async function reverseIndex(draft: Draft, change: IndexChange, how: How): Promise<Outcome | null> {
  const { direction, was, chosen } = how
  const undo = direction === 'undo'
  const now = draft.commitOf(change.entry)
  if (!draft.heads.has(change.entry) || (was === now && !chosen)) return null
  const index = await draft.index(change.entry)
  const read = new Map(index.entries)
  const current = (path: string): string => read.get(path) ?? ''
  const treeOf = (commit: string | null) => readTree(draft.scratch.git, commit)
  const old = await treeOf(was)
  const next = was === now ? old : await treeOf(now)
  const ended = !undo || change.after === was ? old : await treeOf(change.after).catch(() => null)
  const busy = draft.isBusy(change.entry)

  for (const path of change.sparse) index.sparse.add(path)
  for (const path of was === now ? [] : new Set([...old.keys(), ...next.keys()]))
    if (current(path) === (old.get(path) ?? '')) index.entries.set(path, next.get(path) ?? '')

  const [lost, counts]: [Entries, { reversed: number; left: number }] = [[], { reversed: 0, left: 0 }]
  for (const { path, before, after } of undo ? change.paths.toReversed() : change.paths) {
    const [from, to] = undo ? [after, before] : [before, after]
    const wanted = to.staged ? to.entry : (next.get(path) ?? '')
    if (current(path) === wanted) index.entries.set(path, wanted)
    if (current(path) === wanted || from.entry === to.entry || !chosen) continue
    // Without evidence only what is gone comes back: the user may have staged or committed the rest.
    if (!chosen.certain && (from.staged || change.before !== change.after)) continue
    const untouched =
      current(path) === (from.staged ? from.entry : (old.get(path) ?? '')) &&
      ended !== null &&
      ended.get(path) === old.get(path)
    if (untouched && !busy) {
      read.set(path, wanted)
      index.entries.set(path, wanted)
      counts.reversed++
    } else if (undo && to.staged && to.entry) lost.push([path, to.entry])
    else counts.left++
  }
  if (lost.length > 0) return setAside(draft, change, lost)
  if (counts.reversed > 0) return REVERSED
  return counts.left > 0 ? left(busy ? BUSY : 'Those files have been staged or committed since.') : null
}
