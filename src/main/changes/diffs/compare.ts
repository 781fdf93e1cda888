import { fields, terminated, lineOf } from '../../git/formats.ts'
import type { Git } from '../../git/run.ts'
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

/** Pairs renames and counts lines, with three processes. Files go by number, so no attribute or odd name matters. */
export async function compare(git: Git, candidates: Candidate[]): Promise<Comparison[]> {
  const isKnown = ({ before, after }: Candidate) =>
    [before, after].every(({ state }) => state !== 'uncaptured' && !isLargeFile(state))
  async function treeOf(side: 'before' | 'after'): Promise<string> {
    const entries = candidates.flatMap((candidate, index) => {
      const { shown, state } = candidate[side]
      const mode = typeof state !== 'string' && state.mode === 'link' ? '120000' : '100644'
      return shown && isKnown(candidate) ? [`${mode} blob ${shown}\t${index}`] : []
    })
    return lineOf(await git(['mktree', '-z'], { input: terminated(entries) }))
  }
  const trees = await Promise.all([treeOf('before'), treeOf('after')])
  const output = await git(['diff-tree', '-z', '--numstat', '-M', `-l${renameLimit}`, ...diffOptions, ...trees])

  const results = candidates.map((candidate): Comparison[] => [
    { parts: [candidate], before: candidate.before, after: candidate.after, binary: false, added: 0, removed: 0 },
  ])
  const columns = fields(output).values()
  for (const field of columns) {
    const [added, removed, name] = field.split('\t')
    const [from, to] = name
      ? [Number(name), Number(name)]
      : [Number(columns.next().value), Number(columns.next().value)]
    const [source, target] = [candidates[from], candidates[to]]
    if (!source || !target) continue
    const counts = { binary: added === '-', added: Number(added) || 0, removed: Number(removed) || 0 }
    results[from] = []
    results[to] = [
      { parts: from === to ? [target] : [source, target], before: source.before, after: target.after, ...counts },
    ]
  }
  return results.flat()
}
