import { fields } from '../../git/formats.ts'
import type { TreeEntry } from '../../git/objects.ts'
import type { SnapshotRepository } from '../snapshots/snapshot-repository.ts'
import { isLargeFile } from '../snapshots/states.ts'
import type { Candidate, Version } from './change.ts'

/** Counts and hunks are asked for separately, and must agree. */
export const diffOptions = [
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--diff-algorithm=myers',
  '--indent-heuristic',
]

export interface Comparison {
  parts: Candidate[]
  before: Version
  after: Version
  binary: boolean
  added: number
  removed: number
}

/** With more deleted and added files than this, only exact renames are found. */
const renameLimit = 1000

/** Pairs renames and counts lines, with one process. Files go by number, so no attribute or odd name matters. */
export async function compare(snapshots: SnapshotRepository, candidates: Candidate[]): Promise<Comparison[]> {
  const isKnown = ({ before, after }: Candidate) =>
    [before, after].every(({ state }) => state !== 'uncaptured' && !isLargeFile(state))
  function treeOf(side: 'before' | 'after'): Promise<string> {
    const entries = candidates.flatMap((candidate, index): TreeEntry[] => {
      const { shown, state } = candidate[side]
      const mode = typeof state !== 'string' && state.mode === 'link' ? 'link' : 'file'
      return shown && isKnown(candidate) ? [{ path: String(index), mode, id: shown }] : []
    })
    return snapshots.writeTree(entries)
  }
  const trees = await Promise.all([treeOf('before'), treeOf('after')])
  const counting = ['-z', '--numstat', '-M', `-l${renameLimit}`, ...diffOptions]
  const output = await snapshots.git(['diff-tree', ...counting, ...trees])

  const results = candidates.map((candidate): Comparison[] => [
    { parts: [candidate], before: candidate.before, after: candidate.after, binary: false, added: 0, removed: 0 },
  ])
  const columns = fields(output).values()
  for (const field of columns) {
    const [added, removed, name] = field.split('\t')
    // A rename has its two names in fields of their own.
    const [from, to] = [Number(name || columns.next().value), Number(name || columns.next().value)]
    const [source, target] = [candidates[from], candidates[to]]
    if (!source || !target) continue
    const counts = { binary: added === '-', added: Number(added) || 0, removed: Number(removed) || 0 }
    results[from] = []
    const parts = from === to ? [target] : [source, target]
    results[to] = [{ parts, before: source.before, after: target.after, ...counts }]
  }
  return results.flat()
}
